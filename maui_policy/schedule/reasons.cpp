#include "maui_policy/schedule/reasons.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "maui_policy/schedule/earliest_start.hpp"
#include "maui_policy/schedule/limits.hpp"
#include "maui_policy/schedule/priority_order.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

class ReasonFinder {
 public:
  ReasonFinder(const Schedule& schedule, JobKey job, Time now, Detail detail,
               const std::function<std::string(JobKey)>& name_of)
      : schedule_(schedule),
        timeline_(schedule.timeline()),
        cluster_(timeline_.cluster()),
        entry_(schedule.jobs().at(job)),
        request_(entry_.request()),
        pending_(schedule.view_of(job)),
        now_(now),
        detail_(detail),
        name_of_(name_of) {}

  // Returns the first reason that applies. It places the job under more and more constraints, to find the one
  // that makes it fail.
  Reason run() const {
    if (schedule_.awaiting_victims().contains(pending_.job)) return preempting();
    if (entry_.state == Schedule::State::over_cap)
      return {"never", "It cannot run: " + schedule_.cap_exceeded_by(pending_.job)};
    if (entry_.state == Schedule::State::in_stopped_queue) {
      return {"hold", schedule_.policy().is_scheduling ? "Its queue is stopped. qstart starts it."
                                                       : "Scheduling is turned off on the server."};
    }
    if (!fits_when_idle(pending_.resolved, cluster_)) return never();
    if (entry_.state == Schedule::State::before_start_time)
      return {"start_time", fmt::format("It may not start before {}.", date_text(entry_.position.eligible))};
    if (auto reason = entry_.span ? std::nullopt : over_limit(&Limit::hard, fewest_hosts(pending_.resolved)))
      return *reason;
    const auto without_job_reservations = availability(Constraints::reservations).fit_now();
    if (!without_job_reservations) return no_room();
    const auto unhindered = availability(Constraints::job_reservations).fit_now();
    if (!unhindered) return would_delay(*without_job_reservations);
    if (auto reason = over_limit(&Limit::hard, unhindered->size())) return *reason;
    if (auto reason = over_limit(&Limit::soft, unhindered->size())) return *reason;
    return outranked();
  }

  Reason no_room() const {
    if (!availability(Constraints::running_jobs).is_within_own_reservation())
      return outside_own_reservation();
    if (const auto without_reservations = availability(Constraints::running_jobs).fit_now())
      return excluded(*without_reservations);
    return fits_when_idle(pending_.resolved, cluster_) ? short_of_room() : never();
  }

 private:
  Reason never() const {
    return {"never", explain_never(request_, pending_.resolved, cluster_) + " " +
                         suggest_alternative(request_, pending_.resolved, cluster_)};
  }

  Reason preempting() const {
    Reason reason{"preemption"};
    add_jobs_on(reason, reserved_start().placement, [&](const Timeline::AllocationOnNode& on_node) {
      const auto victim = schedule_.preemptees().find(on_node.job);
      return victim != schedule_.preemptees().end() && victim->second.phase == Preemptee::Phase::stopping;
    });
    reason.text = reason.jobs.empty()
                      ? "It has preempted other jobs, and starts in the next cycle."
                      : fmt::format("It has preempted {} on {}, and starts when that has taken effect.",
                                    job_names(reason.jobs), node_names(cluster_, reason.nodes));
    return reason;
  }

  Reason outside_own_reservation() const {
    const std::size_t own = pending_.resolved.reservation.value();
    const ReservationRules& rules = timeline_.reservations()[own].rules;
    if (pending_.affinities[own] == ReservationAffinity::denied)
      return {"never", fmt::format("It cannot run: the reservation {} does not admit it.", rules.name)};
    const Time start = rules.next_start_after(now_, timeline_.clock);
    if (start == forever)
      return {"never", fmt::format("It cannot run: the reservation {} has ended.", rules.name)};
    return {"reservation",
            fmt::format("It waits for its reservation {}, from {}.", rules.name, date_text(start))};
  }

  Availability availability(Constraints constraints) const {
    return {timeline_, pending_, now_, now_, constraints};
  }

  // "job 3", "jobs 3 and 4"
  std::string job_names(const std::vector<JobKey>& jobs) const {
    std::vector<std::string> names(jobs.size());
    std::ranges::transform(jobs, names.begin(), name_of_);
    return (jobs.size() == 1 ? "job " : "jobs ") + listed(names);
  }

  std::string when(Time time) const {
    return is_foreseeable(time, now_) ? date_text(time) : "when a job without a walltime ends";
  }

  std::optional<Reason> over_limit(LimitLevel level, std::size_t hosts) const {
    const auto violation =
        find_limit_violation(schedule_, pending_.job, hosts, now_, level, schedule_.reserved_jobs());
    if (!violation) return std::nullopt;
    using Counts = LimitViolation::Counts;
    const UsageTracker::Record& record = schedule_.usage()[violation->record];
    const Limit limit = violation->limit;
    Reason reason{"limit"};
    for (const auto& [end, allocation] : timeline_.allocations()) {
      if (violation->counts == Counts::idle_jobs) break;
      if ((allocation.running || violation->counts == Counts::reserved_jobs_too) &&
          end.second != pending_.job &&
          std::ranges::count(schedule_.jobs().at(end.second).equivalence_key.usage_ids, violation->record) >
              0)
        reason.jobs.push_back(end.second);
    }
    std::ranges::sort(reason.jobs);
    reason.text = fmt::format("It would take {} past its {}{} limit of {}", record.title,
                              limit.soft == limit.hard ? ""
                              : level == &Limit::soft  ? "soft "
                                                       : "hard ",
                              violation->name, limit.*level);
    if (violation->counts == Counts::idle_jobs) reason.text += ", counting the waiting jobs ahead of it";
    reason.text += reason.jobs.empty() ? "." : fmt::format(", counting {}.", job_names(reason.jobs));
    return reason;
  }

  // Adds to the reason the other jobs on these hosts whose allocations the predicate picks, and their nodes.
  void add_jobs_on(Reason& reason, const Placement& placement,
                   const std::function<bool(const Timeline::AllocationOnNode&)>& picks) const {
    std::set<JobKey> jobs;
    for (const HostSlots& host : placement) {
      bool any = false;
      for (const Timeline::AllocationOnNode& on_node : timeline_.allocations_on(host.node)) {
        if (on_node.job == pending_.job || !picks(on_node)) continue;
        jobs.insert(on_node.job);
        any = true;
      }
      if (any) reason.nodes.push_back(host.node);
    }
    std::ranges::sort(reason.nodes);
    reason.jobs.assign(jobs.begin(), jobs.end());
  }

  Reason short_of_global_resource(const GlobalNeed& need) const {
    const GlobalResources& global = timeline_.global_resources();
    Reason reason{"resources"};
    reason.jobs = global.holders_of(need.resource, true);
    reason.text =
        fmt::format("It needs {} of {}, and {} of the site's {} are free. It waits for {}.", need.amount,
                    need.resource, std::max<std::int64_t>(need.capacity - global.in_use(need.resource), 0),
                    need.capacity, job_names(reason.jobs));
    return reason;
  }

  Reason short_of_room() const {
    const Availability now = availability(Constraints::running_jobs);
    if (const GlobalNeed* const need = now.short_global_need()) return short_of_global_resource(*need);
    Reason reason{"resources", explain_wait(request_, pending_.resolved, cluster_,
                                            [&](NodeIndex node) { return now.slots_on(node); })};
    const auto when_drained = fit(pending_.resolved, cluster_, AllocationPolicy::first_available,
                                  available_now(cluster_, pending_.resolved))
                                  .placement;
    if (!when_drained) return blocked_by_nodes(reason);
    const std::vector<NodeIndex> overloaded = overloaded_nodes();
    if (!overloaded.empty())
      reason.text +=
          fmt::format(" These nodes have more load or memory in use than their jobs asked for: {}.",
                      node_names(cluster_, overloaded));
    if (entry_.equivalence_key.flags.preemptor)
      reason.text += " It is a preemptor, but the preemptees of lower priority would not make room.";
    if (detail_ == Detail::brief && !entry_.span) return reason;
    const auto possible = entry_.span ? reserved_start() : earliest_start(timeline_, pending_, now_);
    if (!possible) {
      const Reason kept_out = excluded(*when_drained);
      if (kept_out.nodes.empty()) return {"load", reason.text, overloaded};
      return {kept_out.rule, reason.text + " " + kept_out.text, kept_out.nodes};
    }
    add_jobs_on(reason, possible->placement, [&](const Timeline::AllocationOnNode& on_node) {
      return on_node.end(now_) <= possible->start;
    });
    if (!reason.jobs.empty())
      reason.text +=
          fmt::format(" It waits for {} on {}.", job_names(reason.jobs), node_names(cluster_, reason.nodes));
    if (entry_.span) reason.text += " The room is reserved for it.";
    return reason;
  }

  // The nodes that would suit the job, but on which NODEAVAILABILITYPOLICY or MAXLOAD holds something back.
  std::vector<NodeIndex> overloaded_nodes() const {
    const bool needs_memory = pending_.resolved.total(resource::memory) > 0;
    std::vector<NodeIndex> nodes;
    for (NodeIndex node = 0; node < cluster_.size(); ++node) {
      const Overload& overload = cluster_[node].overload;
      if (pending_.resolved.allows(node) &&
          (overload.slots > Slots{} || (needs_memory && overload.memory > Bytes{})))
        nodes.push_back(node);
    }
    return nodes;
  }

  PossibleStart reserved_start() const {
    const Allocation& allocation = schedule_.allocation_of(pending_.job);
    return {allocation.span.start, placement_of(allocation)};
  }

  // Extends the reason for a job that would not fit even if all the scheduler's jobs ended.
  Reason blocked_by_nodes(Reason reason) const {
    const AvailableSlotsOn idle = available_when_idle(cluster_, pending_.resolved);
    const AvailableSlotsOn real = available_now(cluster_, pending_.resolved);
    std::vector<NodeIndex> offline;
    std::vector<NodeIndex> held;
    for (NodeIndex node = 0; node < cluster_.size(); ++node) {
      if (real(node).slots == idle(node).slots && real(node).spanning == idle(node).spanning) continue;
      (cluster_[node].up ? held : offline).push_back(node);
      reason.nodes.push_back(node);
    }
    if (!offline.empty()) {
      reason.rule = "offline";
      reason.text += fmt::format(" Offline: {}.", node_names(cluster_, offline));
    }
    if (!held.empty())
      reason.text +=
          fmt::format(" These nodes have a link down, or resources that are held outside the queue: {}.",
                      node_names(cluster_, held));
    return reason;
  }

  // " A walltime under 00:10:00 would let it start now."
  std::string walltime_hint() const {
    PendingJobView shorter = pending_;
    while ((shorter.walltime = Availability(timeline_, shorter, now_, now_).shorter_walltime()) > Seconds{}) {
      if (!Availability(timeline_, shorter, now_, now_).fit_now()) continue;
      return is_foreseeable(now_ + shorter.walltime, now_)
                 ? fmt::format(" A walltime under {} would let it start now.", clock_text(shorter.walltime))
                 : " Any walltime would let it start now.";
    }
    return {};
  }

  Reason excluded(const Placement& placement) const {
    const Availability now = availability(Constraints::reservations);
    Reason reason{"reservation"};
    std::set<std::size_t> excluding;
    for (const HostSlots& host : placement) {
      for (const Timeline::ReservedSlots& kept : timeline_.reserved_slots_on(host.node)) {
        if (!now.is_excluded_by(kept.reservation)) continue;
        excluding.insert(kept.reservation);
        if (reason.nodes.empty() || reason.nodes.back() != host.node) reason.nodes.push_back(host.node);
      }
    }
    std::ranges::sort(reason.nodes);
    std::vector<std::string> names;
    for (const std::size_t index : excluding) {
      const ReservationRules& rules = timeline_.reservations()[index].rules;
      const TimeSpan window =
          rules.window_after(rules.excludes_from(now.span(), timeline_.clock), timeline_.clock).value();
      names.push_back(rules.name + (window.start > now_ ? " from " + date_text(window.start) : "") +
                      (window.end != forever ? " until " + date_text(window.end) : ""));
    }
    reason.text = fmt::format("It has no access to the reservation {}, on {}.{}", listed(names),
                              node_names(cluster_, reason.nodes), walltime_hint());
    return reason;
  }

  Reason would_delay(const Placement& placement) const {
    const Availability now = availability(Constraints::job_reservations);
    Reason reason{"backfill"};
    if (const GlobalNeed* const need = now.short_global_need()) {
      reason.jobs = timeline_.global_resources().holders_of(need->resource, false);
      std::erase(reason.jobs, pending_.job);
      reason.text = fmt::format("It fits now, but would delay {}, with a reservation of {}.{}",
                                job_names(reason.jobs), need->resource, walltime_hint());
      return reason;
    }
    Time first = forever;
    add_jobs_on(reason, placement, [&](const Timeline::AllocationOnNode& on_node) {
      const bool in_the_way = !on_node.running && now.is_in_the_way(on_node);
      if (in_the_way) first = std::min(first, on_node.span.start);
      return in_the_way;
    });
    reason.text =
        fmt::format("It fits now, but would delay {}, with a reservation on {} from {}.{}",
                    job_names(reason.jobs), node_names(cluster_, reason.nodes), when(first), walltime_hint());
    return reason;
  }

  Reason outranked() const {
    const JobKey first = PriorityOrder(schedule_, now_, PriorityOrder::Purpose::priority).position().job;
    const BackfillPolicy& backfill = schedule_.policy().backfill;
    std::string obstacle;
    if (backfill.order == BackfillPolicy::Order::none) {
      obstacle = "BACKFILLPOLICY is NONE";
    } else if (entry_.equivalence_key.flags.no_backfill) {
      obstacle = "this one has the flag NOBF";
    } else if (backfill.backfill_depth > 0 &&
               !jobs_within_backfill_depth(schedule_, now_).contains(pending_.job)) {
      obstacle = fmt::format("BACKFILLDEPTH lets only {} backfill",
                             counted(static_cast<std::int64_t>(backfill.backfill_depth), "job"));
    }
    if (first == pending_.job || obstacle.empty())
      return {"priority", "It fits now, and starts in the next cycle."};
    return {"priority",
            fmt::format("It fits now, but job {} comes first, and {}.", name_of_(first), obstacle),
            {},
            {first}};
  }

  const Schedule& schedule_;
  const Timeline& timeline_;
  const Cluster& cluster_;
  const Schedule::Entry& entry_;
  const Request& request_;
  PendingJobView pending_;
  Time now_;
  Detail detail_;
  const std::function<std::string(JobKey)>& name_of_;
};

}  // namespace

Reason reason_for_waiting(const Schedule& schedule, JobKey job, Time now, Detail detail,
                          const std::function<std::string(JobKey)>& name_of) {
  return ReasonFinder(schedule, job, now, detail, name_of).run();
}

Reason reason_for_no_room(const Schedule& schedule, JobKey job, Time now,
                          const std::function<std::string(JobKey)>& name_of) {
  return ReasonFinder(schedule, job, now, Detail::full, name_of).no_room();
}

}  // namespace berth
