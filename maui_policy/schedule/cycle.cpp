#include "maui_policy/schedule/cycle.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "maui_policy/schedule/earliest_start.hpp"
#include "maui_policy/schedule/limits.hpp"
#include "maui_policy/schedule/preemption.hpp"
#include "maui_policy/schedule/priority_order.hpp"
#include "resources/context_rule.hpp"

namespace berth {
namespace {

// The hosts of a job that starts now. On each host the job is given what the node agent would grant it, out
// of the contexts that no reserved job needs.
std::vector<HostAllocation> hosts_for_start(const Cluster& cluster, const ResolvedRequest& resolved,
                                            const Placement& placement, const Availability& availability) {
  std::vector<HostAllocation> hosts;
  hosts.reserve(placement.size());
  for (const HostSlots& host : placement) {
    const Node& node = cluster[host.node];
    Contexts contexts;
    if (node.fabric) {
      const Load load = availability.load(host.node);
      const Claim claim{host.slots, resolved.access_on(node) == Access::single_job, placement.size() > 1};
      contexts = contexts_due(claim, {.ranks_per_context = resolved.ranks_per_context(*node.fabric),
                                      .usable = node.fabric->usable,
                                      .free = node.fabric->usable - load.contexts,
                                      .cores = node.cores,
                                      .free_cores = node.cores - load.slots});
    }
    hosts.push_back(
        {.node = host.node, .slots = host.slots, .contexts = contexts, .consumables = host.consumables});
  }
  return hosts;
}

// The hosts of a job reservation. It keeps only the fewest contexts with which the job can run, and a job on
// one host needs none.
std::vector<HostAllocation> hosts_for_reservation(const Cluster& cluster, const ResolvedRequest& resolved,
                                                  const Placement& placement) {
  std::vector<HostAllocation> hosts;
  hosts.reserve(placement.size());
  for (const HostSlots& host : placement) {
    const auto& fabric = cluster[host.node].fabric;
    Contexts contexts;
    if (fabric && placement.size() > 1)
      contexts = {divide_rounding_up(host.slots.count, resolved.ranks_per_context(*fabric).count)};
    hosts.push_back(
        {.node = host.node, .slots = host.slots, .contexts = contexts, .consumables = host.consumables});
  }
  return hosts;
}

// How long victims may take to stop, without their preemptor then running into a reservation.
constexpr Seconds time_to_stop = std::chrono::minutes(1);

// What came of considering one job in order of priority.
struct JobTrial {
  enum class Result {
    started,
    // The job must wait for resources. It has a job reservation, if the policy gives any.
    blocked,
    // The job holds back no other. It is over a limit, would never fit, or only waits for its victims to
    // stop.
    skipped
  };

  Result result;
  // The later jobs of its equivalence class are worth considering only up to this walltime.
  Seconds longest_walltime = no_walltime;
};

// Skips a job and the rest of its equivalence class.
JobTrial skip_whole_class() { return {JobTrial::Result::skipped, Seconds{}}; }

// Skips a job, and those of its equivalence class whose walltime is no shorter.
JobTrial skip_unless_shorter(const Schedule::Entry& entry) {
  return {JobTrial::Result::skipped, entry.position.walltime - Seconds(1)};
}

// One run of the steps that cycle.hpp lists.
class Cycle {
 public:
  Cycle(Schedule& schedule, Time now, CycleResult& result)
      : schedule_(schedule),
        policy_(schedule.policy().backfill),
        now_(now),
        freed_(schedule.take_freed()),
        result_(result) {}

  void run() {
    continue_preemptions();
    if (policy_.reservation_policy == BackfillPolicy::ReservationPolicy::highest) renew_all_reservations();
    const bool reached_end = start_by_priority(&Limit::soft);
    cancel_stale_reservations();
    if (!reached_end) preempt_for_later_jobs();
    resume_suspended_jobs();
    if (policy_.order != BackfillPolicy::Order::none) {
      backfill(&Limit::soft);
      if (schedule_.usage().has_soft_limits()) backfill(&Limit::hard);
    } else if (reached_end && schedule_.usage().has_soft_limits()) {
      start_by_priority(&Limit::hard);
    }
  }

 private:
  using Entry = Schedule::Entry;

  // How many blocked jobs get a reservation.
  std::size_t reservation_depth() const {
    const bool reserves = policy_.order != BackfillPolicy::Order::none &&
                          policy_.reservation_policy != BackfillPolicy::ReservationPolicy::never;
    return reserves ? policy_.depth : 0;
  }

  // Under RESERVATIONPOLICY HIGHEST a job keeps its reservation even if other jobs have since outranked it,
  // so the reserved jobs are considered before all others, the earliest first.
  void renew_all_reservations() {
    std::vector<JobKey> jobs(schedule_.reserved_jobs().begin(), schedule_.reserved_jobs().end());
    std::ranges::stable_sort(jobs, {},
                             [this](JobKey job) { return schedule_.allocation_of(job).span.start; });
    for (const JobKey job : jobs) {
      if (schedule_.reserved_jobs().contains(job) && !current_reservations_.contains(job))
        consider(job, &Limit::soft);
    }
  }

  // Returns true if it went through the whole queue, and false if it stopped at a blocked job.
  bool start_by_priority(LimitLevel level) {
    std::size_t blocked = 0;
    for (PriorityOrder order(schedule_, now_, PriorityOrder::Purpose::priority); !order.done();) {
      const JobKey job = order.position().job;
      const JobTrial trial = schedule_.awaiting_victims().contains(job) ? JobTrial{JobTrial::Result::skipped}
                             : current_reservations_.contains(job)      ? JobTrial{JobTrial::Result::blocked}
                                                                        : consider(job, level);
      if (trial.result == JobTrial::Result::blocked && ++blocked >= reservation_depth()) return false;
      order.next(trial.longest_walltime);
    }
    return true;
  }

  // Starts the job, gives it a reservation, or skips it.
  JobTrial consider(JobKey job, LimitLevel level) {
    const Entry& entry = schedule_.jobs().at(job);
    if (const auto trial = may_preempt(entry) ? consider_preemptor(entry, level) : std::nullopt)
      return *trial;
    if (!entry.span) return consider_unreserved(entry, level);
    // A reservation can move earlier only if something has been freed since it was made.
    if (entry.span->start > now_ && !freed_) return keep_reservation(job);
    return consider_reserved(entry, level);
  }

  JobTrial consider_unreserved(const Entry& entry, LimitLevel level) {
    // The limits are checked twice: cheaply before the search, and again when the number of hosts is known.
    if (const auto violation = limit_violation(entry, fewest_hosts(entry.resolved()), level))
      return violation->counts == LimitViolation::Counts::reserved_jobs_too ? skip_unless_shorter(entry)
                                                                            : skip_whole_class();
    const auto possible = find_start(entry, now_);
    if (!possible) return skip_job_that_never_fits(entry);
    if (limit_violation(entry, possible->placement.size(), level)) return skip_unless_shorter(entry);
    return start_or_reserve(entry, *possible);
  }

  // The job's limits were checked when it got its reservation, so they are checked again only for a start.
  JobTrial consider_reserved(const Entry& entry, LimitLevel level) {
    const JobKey job = entry.position.job;
    const Allocation previous = schedule_.cancel_reservation(job);
    const auto possible = find_start(entry, previous.span.start);
    if (!possible) return skip_job_that_never_fits(entry);
    if (possible->start > now_ || !limit_violation(entry, possible->placement.size(), level))
      return start_or_reserve(entry, *possible);

    // Only a limit keeps the job from starting now. If that start would be early, its reservation stands.
    if (previous.span.start <= now_) return skip_unless_shorter(entry);
    schedule_.reserve(job, previous.span.start, previous.hosts);
    return keep_reservation(job);
  }

  bool may_preempt(const Entry& entry) const {
    return entry.equivalence_key.flags.preemptor && !schedule_.preemptees().empty();
  }

  // Returns nothing if the job fits without preemption, or if no preemption would let it start.
  std::optional<JobTrial> consider_preemptor(const Entry& entry, LimitLevel level) {
    const JobKey job = entry.position.job;
    if (limit_violation(entry, fewest_hosts(entry.resolved()), level)) return std::nullopt;
    const auto fits_now = [&] {
      return Availability(schedule_.timeline(), schedule_.view_of(job), now_, now_).fit_now().has_value();
    };
    if (fits_now() || !VictimSearch(schedule_, job, now_, time_to_stop, Constraints::reservations).find())
      return std::nullopt;
    // The stale reservations belong to jobs that this one outranks, and they may be all that is in its way.
    cancel_stale_reservations();
    return fits_now() ? std::nullopt : preempt_for(entry, level, time_to_stop);
  }

  std::optional<JobTrial> preempt_for(const Entry& entry, LimitLevel level, Seconds margin) {
    const JobKey job = entry.position.job;
    VictimSearch search(schedule_, job, now_, margin, Constraints::job_reservations);
    const auto placement = search.find();
    if (!placement || limit_violation(entry, placement->size(), level)) return std::nullopt;
    const std::vector<JobKey> victims = search.victims();
    if (std::ranges::all_of(victims, [this](JobKey victim) { return schedule_.is_suspended(victim); }))
      return start_or_reserve(entry, {now_, *placement});

    if (entry.span) schedule_.cancel_reservation(job);
    schedule_.reserve(job, now_ + Seconds(1),
                      hosts_for_reservation(schedule_.timeline().cluster(), entry.resolved(), *placement));
    schedule_.await_victims(job);
    current_reservations_.insert(job);
    for (const JobKey victim : victims) {
      if (schedule_.preemptees().at(victim).phase != Preemptee::Phase::running) continue;
      schedule_.begin_preemption(victim, job);
      result_.preempted.push_back({victim, job});
    }
    return JobTrial{JobTrial::Result::skipped};
  }

  // The jobs for which others have been stopped come first, so that no other job takes the room.
  void continue_preemptions() {
    for (const JobKey job : std::set(schedule_.awaiting_victims())) {
      const Entry& entry = schedule_.jobs().at(job);
      schedule_.cancel_reservation(job);
      const Availability availability(schedule_.timeline(), schedule_.view_of(job), now_, now_);
      if (const auto placement = availability.fit_now(); !placement) {
        preempt_for(entry, &Limit::hard, {});
      } else if (!limit_violation(entry, placement->size(), &Limit::hard)) {
        start(entry, *placement, availability);
      }
    }
  }

  // Serves the preemptors that the pass by priority has not reached.
  void preempt_for_later_jobs() {
    if (schedule_.preemptees().empty()) return;
    for (PriorityOrder order(schedule_, now_, PriorityOrder::Purpose::preemptors); !order.done();) {
      const Entry& entry = schedule_.jobs().at(order.position().job);
      const bool is_served = entry.span || consider_preemptor(entry, &Limit::soft);
      order.next(is_served
                     ? no_walltime
                     : Availability(schedule_.timeline(), schedule_.view_of(entry.position.job), now_, now_)
                           .shorter_walltime());
    }
  }

  void resume_suspended_jobs() {
    for (const auto& [job, preemptee] : std::map(schedule_.preemptees())) {
      if (preemptee.phase != Preemptee::Phase::suspended || !can_resume(schedule_, job)) continue;
      schedule_.resume(job, now_);
      result_.resumed.push_back(job);
    }
  }

  // A shorter job of the same class might still fit between two periods of a standing reservation.
  static JobTrial skip_job_that_never_fits(const Entry& entry) {
    return entry.equivalence_key.fit_key.affinities.empty() ? skip_whole_class() : skip_unless_shorter(entry);
  }

  std::optional<LimitViolation> limit_violation(const Entry& entry, std::size_t hosts,
                                                LimitLevel level) const {
    return find_limit_violation(schedule_, entry.position.job, hosts, now_, level, current_reservations_);
  }

  // The job's earliest start. The stale reservations belong to jobs that this one outranks, so they are
  // cancelled if it would otherwise start later than `wanted`. They are also cancelled for any job without a
  // walltime that must wait: such a job fits before no reservation, and would fall behind them all.
  std::optional<PossibleStart> find_start(const Entry& entry, Time wanted) {
    auto possible = earliest_possible_start(entry.position.job);
    const bool is_late = possible && possible->start > now_ &&
                         (possible->start > wanted || entry.position.walltime == no_walltime);
    if (is_late && cancel_stale_reservations()) possible = earliest_possible_start(entry.position.job);
    return possible;
  }

  std::optional<PossibleStart> earliest_possible_start(JobKey job) const {
    const PendingJobView pending = schedule_.view_of(job);
    if (auto placement = Availability(schedule_.timeline(), pending, now_, now_).fit_now())
      return PossibleStart{now_, *std::move(placement)};
    return earliest_start(schedule_.timeline(), pending, now_);
  }

  JobTrial start_or_reserve(const Entry& entry, const PossibleStart& possible) {
    const JobKey job = entry.position.job;
    if (possible.start == now_) {
      start(entry, possible.placement,
            Availability(schedule_.timeline(), schedule_.view_of(job), now_, now_));
      return {JobTrial::Result::started};
    }
    if (reservation_depth() == 0) return {JobTrial::Result::blocked};
    if (entry.equivalence_key.flags.no_reservation) return skip_unless_shorter(entry);
    schedule_.reserve(
        job, possible.start,
        hosts_for_reservation(schedule_.timeline().cluster(), entry.resolved(), possible.placement));
    return keep_reservation(job);
  }

  JobTrial keep_reservation(JobKey job) {
    current_reservations_.insert(job);
    return {JobTrial::Result::blocked};
  }

  // Cancels the reservations of earlier cycles that this cycle has not kept. Returns whether there were any.
  bool cancel_stale_reservations() {
    std::vector<JobKey> jobs;
    std::ranges::set_difference(schedule_.reserved_jobs(), current_reservations_, std::back_inserter(jobs));
    for (const JobKey job : jobs) schedule_.cancel_reservation(job);
    return !jobs.empty();
  }

  void start(const Entry& entry, const Placement& placement, const Availability& availability) {
    schedule_.start(
        entry.position.job, now_,
        hosts_for_start(schedule_.timeline().cluster(), entry.resolved(), placement, availability));
    current_reservations_.erase(entry.position.job);
    result_.started.push_back(entry.position.job);
  }

  void backfill(LimitLevel level) {
    const FreeSlotIndex& free = schedule_.timeline().free_now();
    if (free.total() == Slots{}) return;
    const std::set<JobKey> within_depth = jobs_within_backfill_depth(schedule_, now_);
    for (PriorityOrder order(schedule_, now_, PriorityOrder::Purpose::backfill);
         !order.done() && free.total() > Slots{};) {
      const JobKey job = order.position().job;
      const bool is_too_deep = policy_.backfill_depth > 0 && !within_depth.contains(job);
      order.next(is_too_deep ? Seconds{} : try_backfill(job, level));
    }
  }

  // Starts the job if it fits now without delaying a reserved job. Returns the longest walltime with which a
  // later job of its equivalence class is still worth trying.
  Seconds try_backfill(JobKey job, LimitLevel level) {
    const Entry& entry = schedule_.jobs().at(job);
    if (entry.span) return no_walltime;
    Seconds& longest = longest_fitting_.try_emplace(entry.equivalence_key.fit_key, no_walltime).first->second;
    if (entry.position.walltime > longest) return longest;

    const Availability availability(schedule_.timeline(), schedule_.view_of(job), now_, now_);
    if (const auto violation = limit_violation(entry, fewest_hosts(entry.resolved()), level))
      return violation->counts == LimitViolation::Counts::reserved_jobs_too ? availability.shorter_walltime()
                                                                            : Seconds{};

    const auto placement = availability.fit_now();
    if (!placement) {
      longest = availability.shorter_walltime();
      return longest;
    }
    if (limit_violation(entry, placement->size(), level)) return availability.shorter_walltime();
    start(entry, *placement, availability);
    return no_walltime;
  }

  Schedule& schedule_;
  const BackfillPolicy& policy_;
  Time now_;
  // Whether any resources have been freed since the last cycle.
  bool freed_;
  CycleResult& result_;
  // The jobs whose reservations this cycle has made or kept. All other job reservations are stale.
  std::set<JobKey> current_reservations_;
  // For each key, the longest walltime that might still fit. Backfill only ever takes resources, so a job
  // that has failed to fit would fail again later in the cycle.
  std::map<FitKey, Seconds> longest_fitting_;
};

}  // namespace

std::set<JobKey> jobs_within_backfill_depth(const Schedule& schedule, Time now) {
  const std::size_t depth = schedule.policy().backfill.backfill_depth;
  if (depth == 0) return {};
  std::set<JobKey> jobs = schedule.reserved_jobs();
  const std::size_t wanted = jobs.size() + depth;
  for (PriorityOrder order(schedule, now, PriorityOrder::Purpose::priority);
       !order.done() && jobs.size() < wanted;) {
    const Schedule::Entry& entry = schedule.jobs().at(order.position().job);
    const bool is_blocked = find_limit_violation(schedule, entry.position.job, fewest_hosts(entry.resolved()),
                                                 now, &Limit::hard, {}) ||
                            !fits_when_idle(entry.resolved(), schedule.timeline().cluster());
    if (!is_blocked) jobs.insert(entry.position.job);
    order.next(is_blocked ? Seconds{} : no_walltime);
  }
  return jobs;
}

CycleResult run_cycle(Schedule& schedule, Time now) {
  // Under these two, each start lets another job be considered.
  const bool starts_admit_jobs =
      schedule.usage().has_idle_limits() || schedule.policy().backfill.backfill_depth > 0;
  CycleResult result;
  std::size_t started_before = 0;
  do {
    started_before = result.started.size();
    schedule.advance(now);
    Cycle(schedule, now, result).run();
  } while (starts_admit_jobs && result.started.size() > started_before);
  return result;
}

void run_cycle(Schedule& schedule, Time now, SchedulerBackend& backend) {
  const CycleResult result = run_cycle(schedule, now);
  for (const JobKey job : result.resumed) backend.resume(job);
  for (const JobKey job : result.started) backend.start(job);
  for (const auto& [victim, preemptor] : result.preempted)
    backend.preempt(victim, schedule.policy().preemption.value(), preemptor);
}

bool force_start(Schedule& schedule, JobKey job, Time now, const NodeSet& hosts) {
  const PendingJobView usual = schedule.view_of(job);
  ResolvedRequest resolved = usual.resolved;
  if (!hosts.empty()) resolved.restrict_to(hosts, {});
  const PendingJobView restricted{resolved, usual.user, usual.affinities, usual.walltime, job};

  for (const Constraints constraints : {Constraints::job_reservations, Constraints::reservations}) {
    const Availability availability(schedule.timeline(), restricted, now, now, constraints);
    const auto placement = availability.fit_now();
    if (!placement) continue;
    schedule.start(job, now,
                   hosts_for_start(schedule.timeline().cluster(), resolved, *placement, availability));
    // If the job has taken slots that were reserved for others, the next cycle must reserve afresh.
    while (constraints != Constraints::job_reservations && !schedule.reserved_jobs().empty())
      schedule.cancel_reservation(*schedule.reserved_jobs().begin());
    return true;
  }
  return false;
}

}  // namespace berth
