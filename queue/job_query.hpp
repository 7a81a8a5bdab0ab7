#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "queue/job.hpp"

namespace berth {

// The states of a job that has yet to start, and those of a job that has hosts.
inline constexpr std::array waiting_states = {JobState::queued, JobState::held, JobState::waiting};
inline constexpr std::array active_states = {JobState::running, JobState::suspended};

// Which jobs to list, and in how much detail. A listing is in order of keys.
struct JobQuery {
  // If this is empty, the listing has all jobs that wait or run, and those that have ended lately.
  std::string id;
  // Lists an array as its members, and not as one job.
  bool members = false;
  // Also works out Job::comment, binding_rule, priority and reservation for waiting jobs, which takes longer.
  bool reasons = false;

  // A job is listed only if it has one of these states and one of these owners. An empty list admits all.
  std::vector<JobState> states;
  std::vector<std::string> owners;
  // Lists only the jobs that have a job reservation. It needs `members` and `reasons`.
  bool only_reserved = false;
  // Lists only jobs with a higher key than `after`, and at most `limit` of them.
  JobKey after = 0;
  std::optional<std::size_t> limit;

  bool admits_state(JobState state) const;
  bool admits_owner(const std::string& owner) const;
  // Whether the job passes every filter. `id`, `members` and `limit` are not filters.
  bool admits(const Job& job) const;
};

// Applies the query's filters and its limit to a listing.
std::vector<Job> filtered(std::vector<Job> jobs, const JobQuery& query);

// How many of the listed jobs have this owner, queue and state. An array counts as its members.
struct JobCount {
  std::string owner;
  std::string queue;
  JobState state = JobState::queued;
  // As in Job::binding_rule. It is set only for waiting jobs, and only if the rules were asked for.
  std::string rule;
  std::int64_t count = 0;
};

// If the waiting jobs make very many different requests, the embedded queue has no time to find the rule for
// each. It counts the rest under this name.
inline constexpr const char* unexamined_rule = "unexamined";

// Adds up the counts that have one owner, queue, state and rule, and drops those of zero.
std::vector<JobCount> merged(const std::vector<JobCount>& counts);

}  // namespace berth
