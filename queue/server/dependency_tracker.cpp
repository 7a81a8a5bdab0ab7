#include "queue/server/dependency_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth::embedded {

Fulfilment DependencyTracker::fulfilment_of(const Dependency& dependency) const {
  return fulfilment(dependency, progress_of(stored_.find(dependency.target).value()));
}

std::vector<Dependency> DependencyTracker::unmet(const Job& job) const {
  std::vector<Dependency> dependencies = job.dependencies;
  std::erase_if(dependencies,
                [this](const Dependency& each) { return fulfilment_of(each) == Fulfilment::met; });
  return dependencies;
}

void DependencyTracker::track(const Job& job) {
  if (index_of(job.key) || job.ended) return;
  const std::vector<Dependency> awaited = unmet(job);
  const JobNumber number = number_of(job.key);
  blocked_.erase(number);
  if (!awaited.empty() || job.announced_dependencies > 0) blocked_.insert(number);
  for (const Dependency& each : awaited)
    dependents_[number_of(parse_job_id(each.target).value().key)].insert(number);
}

void DependencyTracker::check(JobNumber number, std::vector<Job>& to_delete) {
  if (!blocks(number)) return;
  const Job whole = stored_.job(job_key(number));
  const std::vector<Dependency> awaited = unmet(whole);
  const auto impossible = std::ranges::find_if(
      awaited, [this](const Dependency& each) { return fulfilment_of(each) == Fulfilment::impossible; });
  if (impossible == awaited.end() && (!awaited.empty() || whole.announced_dependencies > 0)) return;

  blocked_.erase(number);
  for (const Job& each : stored_.expand(whole)) {
    if (!is_waiting(each)) continue;
    if (awaited.empty()) {
      release_(each);
    } else {
      to_delete.push_back(deleted(
          each, fmt::format("Deleted, as its dependency {} can no longer be met.", to_string(*impossible))));
    }
  }
}

void DependencyTracker::check_dependents_of(JobNumber target, std::vector<Job>& to_delete) {
  const auto found = dependents_.find(target);
  if (found == dependents_.end()) return;
  for (const JobNumber number : found->second) check(number, to_delete);
  std::erase_if(found->second, [this](JobNumber number) { return !blocks(number); });
  if (found->second.empty()) dependents_.erase(found);
}

void DependencyTracker::check_all(std::vector<Job>& to_delete) {
  // The loop runs over a copy, because check() removes numbers from the set.
  for (const JobNumber number : std::set(blocked_)) check(number, to_delete);
}

}  // namespace berth::embedded
