#include "launch/node/binder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/whole_number.hpp"
#include "nodeagent/affinity.hpp"
#include "nodeagent/cpu_list.hpp"

namespace berth::launch {
namespace {
constexpr const char* threads_variable = "OMP_NUM_THREADS";
// This has the same value while that is berth's choice, and not the user's.
constexpr const char* chosen_threads_variable = "BERTH_CHOSEN_THREADS";
}  // namespace

std::size_t threads_asked_for(const Environment& environment) {
  // A list has a number for each level of nesting, and the first is that of the outermost.
  const std::string list = variable(environment, threads_variable).value_or("");
  return whole_number_in<std::size_t>(trim(list.substr(0, list.find(','))), 1, most_cpus).value_or(1);
}

void forget_chosen_thread_count() {
  const auto chosen = variable(chosen_threads_variable);
  if (chosen && chosen == variable(threads_variable)) ::unsetenv(threads_variable);
  ::unsetenv(chosen_threads_variable);
}

Binder::Binder(const Binding& binding, const std::optional<Grant>& grant, const Ranks& ranks)
    : narrowed_(grant && bind_to(grant->cpus)), is_reported_(binding.is_reported) {
  if (!binding.cpus.empty() && !bind_to(binding.cpus)) {
    throw Error(fmt::format("-cpu-list names a CPU that this job does not have. It has {}.",
                            fmt::join(current_cpus(), ",")));
  }
  all_ = current_cpus();
  assign(binding, ranks);
  // Reading the rest of the topology takes time, and a few ranks have no use for a tree.
  constexpr std::size_t few_ranks = 8;
  if (assigned_.size() > few_ranks && ranks.has_one_binder) localities_ = localities_of(assigned_, all_);
  narrowed_ = narrowed_ || !binding.cpus.empty();

  threads_ = binding.mapping.cores_per_rank;
  if (threads_ || !grant) return;
  const std::size_t cores =
      assigned_.empty() ? all_.size() / ranks.count : std::ranges::min(assigned_, {}, &RankCpus::cores).cores;
  threads_ = std::max<std::size_t>(
      std::min(static_cast<std::size_t>(grant->claim.ranks.count) / ranks.count, cores), 1);
}

void Binder::assign(const Binding& binding, const Ranks& ranks) {
  const auto level = binding.effective_level();
  // By default, only ranks whose job has cores of its own are bound. Any others must be free to avoid
  // whatever else runs on the machine.
  if (!level && (binding.is_off || !narrowed_ || !ranks.has_one_binder)) return;
  // Virtual nodes without cores of their own must all divide the machine in the same way.
  const LocalRankRange range = narrowed_ ? LocalRankRange{0, ranks.count} : ranks.on_machine;
  const auto choose = [&](const std::set<int>& taken) {
    assigned_ = level ? assign_by_mapping(all_, taken, range.total, binding.mapping, *level)
                      : assign_blocks(all_, taken, ranks.count, ranks.threads_each);
    if (assigned_.empty()) return std::set<int>{};
    assigned_.erase(assigned_.begin(), assigned_.begin() + static_cast<std::ptrdiff_t>(range.first));
    assigned_.resize(ranks.count);
    std::set<int> reserved;
    for (const RankCpus& rank : assigned_) reserved.insert(rank.reserved.begin(), rank.reserved.end());
    return reserved;
  };
  if (ranks.has_one_binder && range.total == ranks.count) {
    locks_.reserve_for_ranks(all_, choose);
  } else {
    choose({});
  }
}

void Binder::add_thread_count(Environment& environment) const {
  if (threads_ && !environment.contains(threads_variable))
    environment[threads_variable] = environment[chosen_threads_variable] = std::to_string(*threads_);
}

void Binder::add_locality(std::size_t local_rank, Environment& environment) const {
  if (!localities_.empty()) environment["BERTH_LOCALITY"] = localities_[local_rank];
}

void Binder::move_to(std::size_t local_rank, int rank, const std::string& node) const {
  const std::set<int>& cpus = assigned_.empty() ? all_ : assigned_[local_rank].allowed;
  if (!assigned_.empty()) set_cpus(cpus);
  if (!is_reported_) return;
  report("mpirun", fmt::format("rank {} on {} {} CPU{} {}", rank, node,
                               assigned_.empty() ? "is not bound, and may use" : "is bound to",
                               cpus.size() == 1 ? "" : "s", number_ranges({cpus.begin(), cpus.end()})));
}

void Binder::move_back() const {
  if (!assigned_.empty()) set_cpus(all_);
}

}  // namespace berth::launch
