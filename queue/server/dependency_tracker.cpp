#include "queue/server/dependency_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth::embedded {

DependencyTracker::Condition DependencyTracker::condition_of(const Dependency& dependency) {
  return {parse_job_id(dependency.target).value().key, dependency.event, dependency.count};
}

Fulfilment DependencyTracker::fulfilment_of(const Condition& condition) const {
  return fulfilment({.event = condition.event, .count = condition.count},
                    progress_of(stored_.job(condition.target)));
}

std::vector<Dependency> DependencyTracker::unmet(const Job& job) const {
  const auto blocked = blocked_.find(number_of(job.key));
  if (blocked == blocked_.end()) return {};
  std::vector<Dependency> dependencies = job.dependencies;
  std::erase_if(dependencies,
                [&](const Dependency& each) { return !blocked->second.unmet.contains(condition_of(each)); });
  return dependencies;
}

void DependencyTracker::track(const Job& job) {
  if (index_of(job.key) || job.ended) return;
  BlockedJob blocked{.expects_more = job.announced_dependencies > 0};
  for (const Dependency& dependency : job.dependencies) {
    const Condition condition = condition_of(dependency);
    named_by_[number_of(condition.target)].insert(number_of(job.key));
    const Fulfilment state = dependents_.contains(condition) ? Fulfilment::pending : fulfilment_of(condition);
    if (state == Fulfilment::pending) blocked.unmet.insert(condition);
    if (state == Fulfilment::impossible && !blocked.impossible) blocked.impossible = condition;
  }
  const JobNumber number = number_of(job.key);
  forget(number);
  for (const Condition& condition : blocked.unmet) dependents_[condition].insert(number);
  if (!blocked.unmet.empty() || blocked.expects_more || blocked.impossible)
    blocked_.emplace(number, std::move(blocked));
}

void DependencyTracker::untrack(const Job& job) {
  forget(number_of(job.key));
  for (const Dependency& dependency : job.dependencies) {
    const auto named = named_by_.find(number_of(condition_of(dependency).target));
    if (named == named_by_.end()) continue;
    named->second.erase(number_of(job.key));
    if (named->second.empty()) named_by_.erase(named);
  }
}

void DependencyTracker::forget(JobNumber number) {
  const auto blocked = blocked_.find(number);
  if (blocked == blocked_.end()) return;
  for (const Condition& condition : blocked->second.unmet) {
    std::set<JobNumber>& dependents = dependents_.at(condition);
    dependents.erase(number);
    if (dependents.empty()) dependents_.erase(condition);
  }
  blocked_.erase(blocked);
}

void DependencyTracker::delete_waiting(const Job& whole, const Condition& impossible,
                                       std::vector<Job>& to_delete) const {
  const std::string comment =
      fmt::format("Deleted, as its dependency {} can no longer be met.",
                  to_string(*std::ranges::find(whole.dependencies, impossible, condition_of)));
  for (Job& each : stored_.expand(whole)) {
    if (is_waiting(each)) to_delete.push_back(deleted(std::move(each), comment));
  }
}

void DependencyTracker::check(JobNumber number, std::vector<Job>& to_delete) {
  const auto blocked = blocked_.find(number);
  if (blocked == blocked_.end()) return;
  const std::optional<Condition> impossible = blocked->second.impossible;
  if (!impossible && (!blocked->second.unmet.empty() || blocked->second.expects_more)) return;

  const Job whole = stored_.job(job_key(number));
  forget(number);
  if (impossible) return delete_waiting(whole, *impossible, to_delete);
  for (const Job& each : stored_.expand(whole)) {
    if (is_waiting(each)) release_(each);
  }
}

void DependencyTracker::check_dependents_of(JobKey target, std::vector<Job>& to_delete) {
  auto entry = dependents_.lower_bound({target});
  if (entry == dependents_.end() || entry->first.target != target) return;
  const Progress progress = progress_of(stored_.job(target));
  std::set<JobNumber> affected;
  while (entry != dependents_.end() && entry->first.target == target) {
    const auto& [condition, dependents] = *entry;
    const Fulfilment state = fulfilment({.event = condition.event, .count = condition.count}, progress);
    if (state == Fulfilment::pending) {
      ++entry;
      continue;
    }
    for (const JobNumber number : dependents) {
      BlockedJob& blocked = blocked_.at(number);
      blocked.unmet.erase(condition);
      if (state == Fulfilment::impossible) blocked.impossible = condition;
      affected.insert(number);
    }
    entry = dependents_.erase(entry);
  }
  for (const JobNumber number : affected) check(number, to_delete);
}

void DependencyTracker::check_all(std::vector<Job>& to_delete) {
  // The iterator moves on first, because check() may remove the job.
  for (auto next = blocked_.begin(); next != blocked_.end();) check((next++)->first, to_delete);
}

}  // namespace berth::embedded
