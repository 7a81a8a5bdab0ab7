#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "queue/job_scheduling.hpp"
#include "queue/server/dependency_tracker.hpp"
#include "queue/server/job_index.hpp"
#include "queue/server/stored_jobs.hpp"

namespace berth::embedded {

// Keeps the schedule and the index in step with the stored jobs. Every change to a job goes through here: it
// is saved first, then those two are told, and then the jobs that depend on it are released or deleted.
class JobTable {
 public:
  // Enters the stored jobs into a new schedule. It changes nothing on disk, so the caller can still discard
  // the table. `job_ended` is called for each job whose end has been saved.
  JobTable(Store& store, Site site, std::function<void(const Job&)> job_ended);
  JobTable(const JobTable&) = delete;
  JobTable& operator=(const JobTable&) = delete;

  // Acts on the dependencies that were met, or became impossible, before this table was made.
  void check_dependencies();

  const Site& site() const { return site_; }
  Schedule& schedule() { return schedule_; }
  const StoredJobs& stored() const { return stored_; }
  const DependencyTracker& dependencies() const { return dependencies_; }
  const std::map<JobKey, Job>& running() const { return running_; }
  // The index, brought up to the present time.
  const JobIndex& index();
  // The later pages of a listing reuse the reasons that its earlier pages have worked out in the same second.
  // Every other request renews them. The reference is valid until the next call.
  enum class Reasons { renew, reuse };
  BriefReasons& brief_reasons(Reasons choice, Time now);
  PendingJob pending_job(const Job& job) const { return pending_job_of(job, site_.policy); }

  // Saves jobs that are new, or whose attributes have changed. `also` runs in the same transaction.
  void save(const std::vector<Job>& jobs, const std::function<void()>& also = {});
  // Saves the start of a job that the schedule already counts as running.
  void record_start(const Job& job, const ProcessIdentity& shepherd);
  // Puts a started job back in the queue, because its script never began or because of qrerun or
  // preemption. If the job has an end, it is charged for its run until then.
  void record_requeue(Job job);
  // `once_saved` runs as soon as the ends are on disk, before anything else is told of them.
  void record_ends(std::vector<Job> jobs, std::function<void()> once_saved = {});
  // Enters a job into the schedule afresh, without saving it. The job does not start before `not_before`.
  void reschedule(const Job& job, Time not_before = {});

 private:
  void add_to_schedule(const Job& job, Time not_before = {});
  void update_index(const Job& job);

  StoredJobs stored_;
  JobIndex index_;
  DependencyTracker dependencies_;
  Site site_;
  NodeNames node_names_;
  Schedule schedule_;
  std::function<void(const Job&)> job_ended_;
  std::map<JobKey, Job> running_;
  std::optional<BriefReasons> brief_reasons_;
  Time brief_reasons_made_;
};

}  // namespace berth::embedded
