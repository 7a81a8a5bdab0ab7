#include "queue/job_query.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace berth {

bool JobQuery::admits_state(JobState state) const {
  return states.empty() || std::ranges::count(states, state) > 0;
}

bool JobQuery::admits_owner(const std::string& owner) const {
  return owners.empty() || std::ranges::count(owners, owner) > 0;
}

bool JobQuery::admits(const Job& job) const {
  return admits_state(job.state) && admits_owner(job.owner) && (!only_reserved || job.reservation) &&
         (after == 0 || job.key > after);
}

std::vector<Job> filtered(std::vector<Job> jobs, const JobQuery& query) {
  std::erase_if(jobs, [&](const Job& job) { return !query.admits(job); });
  if (query.limit && jobs.size() > *query.limit) jobs.resize(*query.limit);
  return jobs;
}

std::vector<JobCount> merged(const std::vector<JobCount>& counts) {
  std::map<std::tuple<std::string, std::string, JobState, std::string>, std::int64_t> sums;
  for (const JobCount& each : counts) sums[{each.owner, each.queue, each.state, each.rule}] += each.count;
  std::vector<JobCount> result;
  for (const auto& [key, count] : sums) {
    const auto& [owner, queue, state, rule] = key;
    if (count > 0) result.push_back({owner, queue, state, rule, count});
  }
  return result;
}

}  // namespace berth
