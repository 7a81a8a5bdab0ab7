#pragma once

#include <map>
#include <string>
#include <vector>

#include "queue/engines/torque/snapshot.hpp"
#include "queue/job_scheduling.hpp"

namespace berth::torque {

// In a waiting job's comment, this comes before the nodes whose mom has hung.
inline constexpr std::string_view hung_mom_remark = "pbs_mom does not answer on";

// A schedule that follows a Torque server from one survey to the next, so that its plans and its own count of
// contexts last. The server is always right.
class Mirror {
 public:
  // `history` is what fair share counts from before.
  Mirror(const Survey& survey, SiteSources sources, Time now, const std::vector<Job>& history = {});

  // Whether it can follow: only jobs and the nodes' states have changed.
  bool suits(const Survey& survey, const SiteSources& sources) const;
  // The jobs that it has as running, and the survey does not.
  std::vector<Job> ended_jobs(const Survey& survey, Time now) const;
  // Jobs in `kept_back` stay out, for these reasons.
  void follow(const Survey& survey, Time now, const std::map<JobKey, std::string>& kept_back = {});

  // For a job that the cycle has started: the start is under way, or has come to nothing.
  void confirm_start(JobKey key, Time now);
  void forget(JobKey key, Time now);

  // Why a job that waits is not in the schedule. Null if it is.
  const Reason* exclusion(JobKey key) const;
  const Job& job(JobKey key) const { return entered_.at(key); }
  const Site& site() const { return site_; }
  Schedule& schedule() { return schedule_; }
  const Schedule& schedule() const { return schedule_; }
  // For a job that the schedule has as running.
  std::vector<HostShare> hosts_of(JobKey key) const;
  // In one line. Empty for a job that does not wait.
  std::string waiting_reason(JobKey key, BriefReasons& reasons) const;

 private:
  std::optional<Reason> reason_to_exclude(const Survey& survey, const SeenJob& seen) const;
  void count_contexts(const Survey& survey, Job& job) const;
  void enter(const Job& job);
  void follow_nodes(const Survey& survey);

  SiteSources sources_;
  ServerRules rules_;
  // As the server has them, before maui.cfg.
  Cluster nodes_;
  Site site_;
  NodeNames names_;
  Schedule schedule_;
  std::map<JobKey, Job> entered_;
  std::map<JobKey, Reason> exclusions_;
  std::vector<std::string> hung_nodes_;
};

}  // namespace berth::torque
