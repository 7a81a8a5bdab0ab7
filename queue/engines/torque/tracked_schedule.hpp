#pragma once

#include <map>
#include <string>
#include <vector>

#include "queue/engines/torque/scheduler_state.hpp"
#include "queue/job_scheduling.hpp"

namespace berth::torque {

// In a waiting job's comment, this comes before the nodes whose mom has hung.
inline constexpr std::string_view hung_mom_remark = "pbs_mom does not answer on";

// A Schedule that tracks a Torque server from one snapshot to the next. It is updated and not rebuilt, so
// that its job reservations and its own count of contexts last. Where it differs from the server, the server
// wins.
class TrackedSchedule {
 public:
  // `history` has the jobs that ended earlier and that fair share still counts. Call update() to enter the
  // rest.
  TrackedSchedule(const Snapshot& snapshot, SiteSources sources, Time now,
                  const std::vector<Job>& history = {});

  // Whether update() can take this snapshot. It can if only the jobs and the nodes' states have changed.
  bool is_built_for(const Snapshot& snapshot, const SiteSources& sources) const;
  // The jobs that the schedule has as running, but that the snapshot shows to have stopped.
  std::vector<Job> ended_jobs(const Snapshot& snapshot, Time now) const;
  // Brings the schedule in line with the snapshot. The jobs in `deferred` are kept out, for the given
  // reasons.
  void update(const Snapshot& snapshot, Time now, const std::map<JobKey, std::string>& deferred = {});

  // Notes that the start of a job that the cycle has chosen is under way.
  void confirm_start(JobKey key);
  // Removes a job. If the server still has it, the next update() enters it again.
  void forget(JobKey key, Time now);
  // The same, but it also takes back what the job has been charged.
  void withdraw(JobKey key);

  // All of the scheduler's state but its steering.
  SchedulerState state(Time now) const;
  // Takes over the scheduler's fair share and job reservations. It must follow update().
  void adopt(const SchedulerState& state, Time now);
  std::vector<const Job*> running_jobs() const;

  // Why a waiting job is not in the schedule. Returns null if it is in it.
  const Reason* exclusion(JobKey key) const;
  const Job& job(JobKey key) const { return entered_.at(key); }
  const Site& site() const { return site_; }
  Schedule& schedule() { return schedule_; }
  const Schedule& schedule() const { return schedule_; }
  // The hosts of a job that the schedule has as running.
  std::vector<ExecHost> hosts_of(JobKey key) const;
  // Why the job waits, in one line. The result is empty for a job that does not wait.
  std::string waiting_reason(JobKey key, BriefReasons& reasons) const;

 private:
  std::optional<Reason> reason_to_exclude(const Snapshot& snapshot, const TorqueJob& reported) const;
  void count_contexts(const Snapshot& snapshot, Job& job) const;
  void enter(const Job& job);
  void update_nodes(const Snapshot& snapshot);

  SiteSources sources_;
  ServerRules rules_;
  // The nodes as the server has them, before maui.cfg is applied.
  Cluster nodes_;
  Site site_;
  NodeNames names_;
  Schedule schedule_;
  std::map<JobKey, Job> entered_;
  std::map<JobKey, Reason> exclusions_;
  std::vector<std::string> hung_nodes_;
  // The names of the administrative reservations, each with its start.
  std::vector<std::pair<std::string, Time>> reservations_;
};

}  // namespace berth::torque
