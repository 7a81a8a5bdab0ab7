#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "queue/server/stored_jobs.hpp"

namespace berth::embedded {

// Knows which jobs wait for a -W depend, and finds those that a change has released or made impossible. It
// works by job number, because the members of an array share the array's dependencies.
//
// A start or an end costs one look at each different condition on that job. So neither a job with many
// targets nor an array with many dependents makes the queue slower.
class DependencyTracker {
 public:
  // `release` is called for each waiting job whose last dependency has been met.
  DependencyTracker(const StoredJobs& stored, std::function<void(const Job&)> release)
      : stored_(stored), release_(std::move(release)) {}

  bool blocks(JobNumber number) const { return blocked_.contains(number); }
  // Whether any job that has not ended has had a dependency on this one, met or not.
  bool is_named(JobNumber target) const { return named_by_.contains(target); }
  // Call this when a job or a whole array has ended.
  void untrack(const Job& job);
  std::vector<Dependency> unmet(const Job& job) const;

  // Takes note of the dependencies of a job that is new or has changed.
  void track(const Job& job);
  void forget(JobNumber number);

  // These three look at blocked jobs again: one, those that depend on `target`, or all. They release the jobs
  // whose dependencies are met. A job with a dependency that can no longer be met is added to `to_delete`, as
  // a complete job that the caller must save.
  void check(JobNumber number, std::vector<Job>& to_delete);
  // `target` is a job, a member or a whole array, whose start or end has just been saved.
  void check_dependents_of(JobKey target, std::vector<Job>& to_delete);
  void check_all(std::vector<Job>& to_delete);

 private:
  // A Dependency whose target is named by its key.
  struct Condition {
    JobKey target = 0;
    Dependency::Event event = Dependency::Event::start;
    std::optional<std::int64_t> count;

    friend auto operator<=>(const Condition&, const Condition&) = default;
  };
  struct BlockedJob {
    std::set<Condition> unmet;
    // The job has depend=on:N, and some of those N jobs have yet to be submitted.
    bool expects_more = false;
    std::optional<Condition> impossible;
  };

  static Condition condition_of(const Dependency& dependency);
  Fulfilment fulfilment_of(const Condition& condition) const;
  void delete_waiting(const Job& whole, const Condition& impossible, std::vector<Job>& to_delete) const;

  const StoredJobs& stored_;
  std::function<void(const Job&)> release_;
  std::map<JobNumber, BlockedJob> blocked_;
  // For each condition that is still pending, the jobs that wait for it.
  std::map<Condition, std::set<JobNumber>> dependents_;
  std::map<JobNumber, std::set<JobNumber>> named_by_;
};

}  // namespace berth::embedded
