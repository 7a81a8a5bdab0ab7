#include "queue/server/job_lister.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {
namespace {

// Counts queued jobs by the rule that keeps them waiting. It looks at one job for each different request.
class RuleCounter {
 public:
  explicit RuleCounter(Dispatcher& dispatcher)
      : dispatcher_(dispatcher), schedule_(dispatcher.job_table().schedule()), lister_(dispatcher) {}

  std::map<std::string, std::int64_t> count(const JobIndex::Members& members) {
    counts_ = {{unexamined_rule, members.count}};
    for (const auto& [request, jobs] : members.by_request) {
      if (budget_.is_spent()) break;
      count_alike(jobs);
    }
    return counts_;
  }

 private:
  // The oldest jobs may have reasons of their own. The first one that has none stands for all the rest.
  void count_alike(const std::set<JobKey>& jobs) {
    std::int64_t left = std::ssize(jobs);
    for (const JobKey key : jobs) {
      const std::int64_t alike = has_own_reason(key) ? 1 : left;
      counts_[lister_.why_waiting(key, Detail::brief).rule] += alike;
      counts_[unexamined_rule] -= alike;
      left -= alike;
      if (left == 0 || budget_.is_spent()) return;
    }
  }

  // A queued job is before its start time if a node has just refused it.
  bool has_own_reason(JobKey key) const {
    const bool is_within_idle_limits = schedule_.jobs().at(key).equivalence_key.has_idle_limits &&
                                       !schedule_.idle_limits().violation(schedule_, key, &Limit::hard);
    return is_within_idle_limits || schedule_.reserved_jobs().contains(key) ||
           !dispatcher_.start_fault(key).empty() ||
           schedule_.jobs().at(key).state == Schedule::State::before_start_time;
  }

  Dispatcher& dispatcher_;
  const Schedule& schedule_;
  JobLister lister_;
  CpuBudget budget_{std::chrono::milliseconds(15)};
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace

std::vector<JobCount> Service::job_counts(const CountBy& detail) {
  RuleCounter rules(dispatcher_);
  std::vector<JobCount> counts;
  for (const auto& [category, members] : job_table().index().categories()) {
    const auto& [owner, queue, state, rule, whole_array] = category;
    if (whole_array) continue;
    if (detail == CountBy::rule && state == JobState::queued) {
      for (const auto& [found, count] : rules.count(members))
        counts.push_back({owner, queue, state, found, count});
    } else {
      counts.push_back({owner, queue, state, detail == CountBy::rule ? rule : "", members.count});
    }
  }
  return merged(counts);
}

}  // namespace berth::embedded
