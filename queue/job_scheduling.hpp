#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "maui_policy/schedule/reasons.hpp"
#include "queue/engine.hpp"

// Translates between an engine's jobs and the Schedule, for the engines that berth schedules itself: the
// embedded queue and Torque.
namespace berth {

PendingJob pending_job_of(const Job& job, const SchedulerPolicy& policy);
// The hosts of a job that has started, without any that have since left the cluster.
std::vector<HostAllocation> host_allocations_of(const Job& job, const NodeNames& names);

// Gives the brief reasons for one listing of jobs. It works each reason out once, and reuses it for all the
// jobs to which it applies.
class BriefReasons {
 public:
  BriefReasons(const Schedule& schedule, Time now) : schedule_(schedule), now_(now) {}

  Reason of(JobKey job);

 private:
  const Schedule& schedule_;
  Time now_;
  std::map<std::tuple<FitKey, UsageIds, Seconds>, Reason> known_;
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
