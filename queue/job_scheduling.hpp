#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "maui_policy/schedule/reasons.hpp"
#include "maui_policy/schedule/usage_rules.hpp"
#include "queue/engine.hpp"

// Translates between an engine's jobs and the Schedule, for the engines that berth schedules itself: the
// embedded queue and Torque.
namespace berth {

PendingJob pending_job_of(const Job& job, const SchedulerPolicy& policy);
// The hosts of a job that has started, without any that have since left the cluster.
std::vector<HostAllocation> host_allocations_of(const Job& job, const NodeNames& names);

// Tells the schedule, which must have the job, that the job has started and whether it has been preempted.
void enter_start(Schedule& schedule, const Job& job, const NodeNames& names);

// Counts a waiting job as running, for qrun and runjob. If `hosts` is not empty, the job uses no other nodes.
// It throws a PbsError if the job does not fit.
void start_now(Schedule& schedule, JobKey job, const std::string& id, const std::vector<std::string>& hosts,
               Time now);

MeasuredUse measured_use_of(const Job& job);

// The comment of a job that the scheduler stops, such as "Requeued to make room for job 12."
std::string stop_comment(JobAction action, std::string_view why);

// The job reservation of a waiting job, if it has one.
std::optional<JobReservation> reservation_of(const Schedule& schedule, JobKey job, Time now);

// Gives the brief reasons for one listing of jobs. It works each reason out once, and reuses it for all the
// jobs to which it applies.
class BriefReasons {
 public:
  BriefReasons(const Schedule& schedule, Time now) : schedule_(schedule), now_(now) {}

  Reason of(JobKey job);

 private:
  const Schedule& schedule_;
  Time now_;
  // The key has a job's class, its kind of walltime, and the limit on idle jobs that blocks it, if any.
  std::map<std::tuple<EquivalenceKey, Seconds, std::string>, Reason> known_;
};

// Finds the waiting jobs that could run at the site, but not under another match policy.
class ImpossibleJobFinder {
 public:
  ImpossibleJobFinder(Site site, MatchPolicy policy);

  void consider(const Job& job);

  std::vector<ImpossibleJob> found;

 private:
  Schedule before_;
  Schedule after_;
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::string> reasons_;
};

QueueStatus queue_status(const std::string& name, const SchedulerPolicy& policy);
// Lists the timeline's reservations, of which the first `standing` are standing ones.
std::vector<ReservationStatus> reservations_in(const Timeline& timeline, std::size_t standing);

}  // namespace berth
