#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/schedule/availability.hpp"
#include "maui_policy/schedule/equivalence_class.hpp"
#include "maui_policy/schedule/idle_limits.hpp"
#include "maui_policy/schedule/usage_tracker.hpp"

namespace berth {

// What an engine tells the scheduler about a job. A job with a hold or an unmet dependency is left out.
struct PendingJob {
  JobKey key = 0;
  Request request;
  Credentials credentials;
  // The job does not start before this time, and its queue time counts from it.
  Time eligible;
  // The value of qsub -p, which is added to the job's priority.
  int user_priority = 0;
  // The name of the job's array, of which at most `slot_limit` jobs may run at once. 0 is no limit.
  std::string array;
  std::int64_t slot_limit = 0;
  // See QueuePosition::rank.
  std::optional<JobKey> rank;
  SystemPriority system_priority;
  // A job that is not rerunnable is never requeued to make room for another.
  bool rerunnable = true;
};

// A running job that may be preempted, or that has been.
struct Preemptee {
  // A job is `stopping` from the cycle's decision until its engine has carried that out.
  enum class Phase { running, stopping, suspended };

  Phase phase = Phase::running;
  std::optional<JobKey> preemptor;
  Time suspended_at;
};

// The state that the scheduling cycle works on: every job that waits or runs, and its hosts.
class Schedule {
 public:
  enum class State {
    // The job's start time (qsub -a) has not come.
    before_start_time,
    // The job asks for more than a cap on single jobs allows, so no cycle considers it.
    over_cap,
    // The job's queue is stopped, so no cycle considers it.
    in_stopped_queue,
    // The job is in its equivalence class, and may start. Maui calls such a job idle.
    eligible,
    running
  };

  struct Entry {
    EquivalenceKey equivalence_key;
    QueuePosition position;
    UserId user = 0;
    State state = State::eligible;
    bool is_preemptible = false;
    // The time and the number of hosts of the job's allocation, if it runs or has a job reservation.
    std::optional<TimeSpan> span;
    std::size_t hosts = 0;

    const Request& request() const { return equivalence_key.fit_key.shared->request; }
    const ResolvedRequest& resolved() const { return equivalence_key.resolved(); }
  };

  Schedule(const Site& site, Time now, const LocalClock& clock);

  // Says why the job could never run, and what would work instead. The result is empty if the job could run.
  std::string refusal(const PendingJob& pending) const;

  void enqueue(const PendingJob& pending);
  // Counts the job as running since `time`, which may lie in the past. The caller need set only each host's
  // node, slots and contexts, and its consumables if the request is not uniform.
  void start(JobKey job, Time time, std::vector<HostAllocation> hosts);
  // Makes a job reservation, which keeps these hosts for the job from `time` on.
  void reserve(JobKey job, Time time, std::vector<HostAllocation> hosts);
  Allocation cancel_reservation(JobKey job);
  // Removes a job that has ended or left the queue, in any state. An unknown job is ignored.
  void remove(JobKey job, Time time);
  // Removes a job that will be entered again from its start, and so takes back what it has been charged.
  void withdraw(JobKey job);

  // The cycle notes its decision to preempt with these two. The preemptor must have a job reservation.
  void await_victims(JobKey preemptor) { awaiting_victims_.insert(preemptor); }
  void begin_preemption(JobKey victim, JobKey preemptor) {
    preemptees_.at(victim) = {Preemptee::Phase::stopping, preemptor};
  }
  // The job could not be stopped, so no later cycle tries again.
  void spare(JobKey job) { preemptees_.erase(job); }
  // Notes that a preempted job has been suspended. Its walltime and its charge stand still until it resumes.
  void suspend(JobKey job, Time time);
  void resume(JobKey job, Time time);
  // Puts a running job back in the queue. As in Maui, its queue time counts from now.
  void requeue(JobKey job, Time time);
  // Changes what a running job has in the timeline, and nothing else.
  void replace_allocation(JobKey job, Allocation allocation);

  void update(NodeIndex index, const Node& node);
  // These two make the schedule take over the fair share and the idle jobs of another.
  void replace_usage(const std::vector<PastUsage>& usage) { usage_.replace_history(usage, *policy_); }
  void replace_idle_jobs(const std::map<JobKey, Time>& idle_since, Time updated) {
    idle_limits_ = IdleLimits(idle_since, updated);
  }
  void set_clock(const LocalClock& clock) { timeline_.clock = clock; }

  // Makes the jobs whose start time has come eligible, and brings fair share and the idle limits up to date.
  void advance(Time now);
  // Whether any resources have been freed since the last call.
  bool take_freed() { return std::exchange(freed_, false); }
  // The next time at which a cycle might start a job even if nothing else happens, or `forever`.
  Time next_event(Time now) const;
  bool has_future_jobs() const { return !future_jobs_.empty(); }

  const SchedulerPolicy& policy() const { return *policy_; }
  const Timeline& timeline() const { return timeline_; }
  const UsageTracker& usage() const { return usage_; }
  const ClassRanking& ranking() const { return ranking_; }
  const std::map<EquivalenceKey, EquivalenceClass, std::less<>>& equivalence_classes() const {
    return equivalence_classes_;
  }
  const IdleLimits& idle_limits() const { return idle_limits_; }
  const std::map<JobKey, Preemptee>& preemptees() const { return preemptees_; }
  bool is_suspended(JobKey job) const;
  // The preemptors whose job reservation waits for victims to stop.
  const std::set<JobKey>& awaiting_victims() const { return awaiting_victims_; }
  const std::set<JobKey>& reserved_jobs() const { return reserved_jobs_; }
  const std::unordered_map<JobKey, Entry>& jobs() const { return jobs_; }
  // For a job in the state `over_cap`, a sentence that names the cap.
  const std::string& cap_exceeded_by(JobKey job) const { return caps_exceeded_.at(job); }
  const Allocation& allocation_of(JobKey job) const {
    return timeline_.allocations().at({jobs_.at(job).span.value().end, job});
  }

  PendingJobView view_of(JobKey job) const;
  // It is 0 for a user who has had no job.
  UserId user_id(const std::string& name) const { return users_.contains(name) ? users_.at(name) : 0; }
  double priority_of(const EquivalenceKey& equivalence_key, const QueuePosition& position, Time now) const;
  double priority_of(JobKey job, Time now) const;
  // The most that a waiting job's priority can be until then, if fair share does not change.
  double priority_bound(JobKey job, Time until) const;
  PriorityFactors priority_factors(const EquivalenceKey& equivalence_key, const QueuePosition& position,
                                   Time now) const;
  // What a job counts for against the limits when it starts.
  ResourceCounts counts_of(const ResolvedRequest& resolved, std::size_t hosts, Seconds walltime) const;

 private:
  EquivalenceKey equivalence_key_of(const PendingJob& pending, UserId user);
  void separate_classes_by_user();
  void join_class(const Entry& entry);
  void leave_queue(Entry& entry);
  void allocate(Entry& entry, Time time, bool running, std::vector<HostAllocation> hosts);
  void end_run(Entry& entry, Time time);
  double priority_from(const EquivalenceKey& equivalence_key, const PriorityFactors& factors) const;
  Charge charge_of(const Entry& entry) const;

  std::shared_ptr<const SchedulerPolicy> policy_;
  Timeline timeline_;
  UsageTracker usage_;
  // The cluster's slots for each MiB of its memory, which converts memory to processor equivalents.
  double slots_per_memory_ = 0;

  std::unordered_map<JobKey, Entry> jobs_;
  std::map<EquivalenceKey, EquivalenceClass, std::less<>> equivalence_classes_;
  ClassRanking ranking_;
  std::set<std::pair<Time, JobKey>> future_jobs_;
  std::set<JobKey> reserved_jobs_;
  std::set<JobKey> awaiting_victims_;
  std::map<JobKey, Preemptee> preemptees_;
  IdleLimits idle_limits_;
  std::map<JobKey, std::string> caps_exceeded_;

  RequestCache requests_;
  std::unordered_map<std::string, UserId> users_;
  // Whether any node or job is SINGLEUSER. See FitKey::user.
  bool users_matter_ = false;
  // Whether any job has had advres=.
  bool has_advres_jobs_ = false;
  bool freed_ = false;
  Time now_;
};

// The fewest hosts that a job could be placed on, judging by its request alone.
std::size_t fewest_hosts(const ResolvedRequest& resolved);

}  // namespace berth
