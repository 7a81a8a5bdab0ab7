#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "maui_policy/schedule/reasons.hpp"
#include "queue/engine.hpp"

// Between an engine's jobs and the schedule, for each engine that berth schedules itself.
namespace berth {

Applicant applicant_of(const Job& job, const SchedulerPolicy& policy);
// Without any host that has left the cluster.
std::vector<Allotment> allotments_of(const Job& job, const NodeNames& names);

// For one listing. Each is worked out once for all the jobs that it fits.
class BriefReasons {
 public:
  BriefReasons(const Schedule& schedule, Time now) : schedule_(schedule), now_(now) {}

  Reason of(JobKey job);

 private:
  const Schedule& schedule_;
  Time now_;
  std::map<std::tuple<Footprint, AccountIds, Seconds>, Reason> known_;
};

// Finds the waiting jobs that could run at the site, but not under another match policy.
class StrandedJobs {
 public:
  StrandedJobs(Site site, MatchPolicy policy);

  void consider(const Job& job);

  std::vector<Stranded> found;

 private:
  Schedule before_;
  Schedule after_;
  std::map<std::tuple<std::string, std::string, std::string, std::string>, std::string> reasons_;
};

QueueStatus queue_status(const std::string& name, const SchedulerPolicy& policy);
// The first so many are standing ones.
std::vector<ReservationStatus> reservations_in(const Timeline& timeline, std::size_t standing);

}  // namespace berth
