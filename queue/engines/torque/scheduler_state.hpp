#pragma once

// What `berth sched` knows and Torque's server does not. A command that has this state and a snapshot of the
// server can build the scheduler's own schedule, and so gives the scheduler's own answers.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "queue/engines/embedded/records.hpp"
#include "queue/engines/torque/snapshot.hpp"
#include "queue/scheduler_records.hpp"

namespace berth::torque {

// The time for which a job has been suspended to make room for others.
struct Suspension {
  // This is set from the decision to suspend the job until it has resumed.
  std::optional<Time> since;
  Seconds earlier{};
};

// The decisions that outlast a restart of the scheduler. They are stored in usage.db.
struct Steering {
  std::vector<ReservationRules> reservations;
  std::map<JobKey, SystemPriority> priorities;
  std::map<JobKey, Suspension> suspensions;
};

// Adds the system priorities and the suspensions to the snapshot's jobs, and the reservations to the
// snapshot.
void apply(const Steering& steering, Snapshot& snapshot);

struct ReservedJob {
  JobKey job = 0;
  Time start;
  std::vector<ExecHost> hosts;
  // The running jobs that are being stopped for it.
  std::vector<JobKey> victims;
};

struct SchedulerState {
  // maui.cfg and the files that it includes as one text, without comments or any line that may hold a key.
  std::string config;
  std::optional<MatchPolicy> match;
  Steering steering;
  // Fair share as of `time`.
  Time time;
  FairShareReport fair_share;
  std::vector<ReservedJob> reserved_jobs;
  // For each job that is within its idle limits, the time from which its queue time counts.
  std::map<JobKey, Time> idle_since;
  // Why jobs are kept back after a start that failed.
  std::map<JobKey, std::string> deferred;
  std::vector<std::string> hung_nodes;
  std::map<std::string, Overload> overloads;
};

// The value of SchedulerState::config.
std::string shareable_config(const SiteSources& sources);

// The members of the first two are part of the format of usage.db.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Suspension, since, earlier)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Steering, reservations, priorities, suspensions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReservedJob, job, start, hosts, victims)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SchedulerState, config, match, steering, time, fair_share,
                                                reserved_jobs, idle_since, deferred, hung_nodes, overloads)

}  // namespace berth::torque
