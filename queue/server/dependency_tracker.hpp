#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "queue/server/stored_jobs.hpp"

namespace berth::embedded {

// Knows which jobs wait for a -W depend, and finds those that a change has released or made impossible. It
// works by job number, because the members of an array share the array's dependencies.
class DependencyTracker {
 public:
  // `release` is called for each waiting job whose last dependency has been met.
  DependencyTracker(const StoredJobs& stored, std::function<void(const Job&)> release)
      : stored_(stored), release_(std::move(release)) {}

  bool blocks(JobNumber number) const { return blocked_.contains(number); }
  std::vector<Dependency> unmet(const Job& job) const;

  // Takes note of the dependencies of a job that is new or has changed.
  void track(const Job& job);
  void forget(JobNumber number) { blocked_.erase(number); }

  // These three look at blocked jobs again: one, those that depend on `target`, or all. They release the jobs
  // whose dependencies are met. A job with a dependency that can no longer be met is added to `to_delete`, as
  // a complete job that the caller must save.
  void check(JobNumber number, std::vector<Job>& to_delete);
  void check_dependents_of(JobNumber target, std::vector<Job>& to_delete);
  void check_all(std::vector<Job>& to_delete);

 private:
  Fulfilment fulfilment_of(const Dependency& dependency) const;

  const StoredJobs& stored_;
  std::function<void(const Job&)> release_;
  std::set<JobNumber> blocked_;
  // For each job, the blocked jobs that depend on it.
  std::map<JobNumber, std::set<JobNumber>> dependents_;
};

}  // namespace berth::embedded
