#include "maui_policy/schedule/reasons.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/limits.hpp"
#include "maui_policy/schedule/priority_order.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

class Inquiry {
 public:
  Inquiry(const Schedule& schedule, JobKey job, Time now, Detail detail,
          const std::function<std::string(JobKey)>& name_of)
      : schedule_(schedule),
        timeline_(schedule.timeline()),
        cluster_(timeline_.cluster()),
        entry_(schedule.jobs().at(job)),
        request_(entry_.profile.footprint.shape->request),
        seeker_(schedule.seeker(job)),
        now_(now),
        detail_(detail),
        name_of_(name_of) {}

  // The first of these that holds.
  Reason run() const {
    if (entry_.stage == Schedule::Stage::capped)
      return {"never", "It cannot run: " + schedule_.cap_exceeded_by(seeker_.job)};
    if (!fits_when_idle(seeker_.demand, cluster_)) return never();
    if (entry_.stage == Schedule::Stage::deferred)
      return {"start_time", fmt::format("It may not start before {}.", date_text(entry_.turn.eligible))};
    if (auto reason = entry_.span ? std::nullopt : over_limit(&Limit::hard, fewest_hosts(seeker_.demand)))
      return *reason;
    const auto unreserved = outlook(Heed::reservations).fit_now();
    if (!unreserved) return no_room();
    const auto free = outlook(Heed::planned_jobs).fit_now();
    if (!free) return would_delay(*unreserved);
    if (auto reason = over_limit(&Limit::hard, free->size())) return *reason;
    if (auto reason = over_limit(&Limit::soft, free->size())) return *reason;
    return outranked();
  }

  Reason no_room() const {
    if (const auto unhindered = outlook(Heed::running_jobs).fit_now()) return barred(*unhindered);
    return fits_when_idle(seeker_.demand, cluster_) ? short_of_room() : never();
  }

 private:
  Reason never() const {
    return {"never", explain_never(request_, seeker_.demand, cluster_) + " " +
                         advise(request_, seeker_.demand, cluster_)};
  }

  Outlook outlook(Heed heed) const { return {timeline_, seeker_, now_, now_, heed}; }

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
    const auto excess =
        find_excess(schedule_, seeker_.job, hosts, now_ + seeker_.walltime, level, schedule_.planned());
    if (!excess) return std::nullopt;
    const Accounts::Account& account = schedule_.accounts()[excess->account];
    const Limit limit = account.limits[excess->counted].value();
    Reason reason{"limit"};
    for (const auto& [end, stay] : timeline_.stays()) {
      if ((stay.running || excess->through_plans) && end.second != seeker_.job &&
          std::ranges::count(schedule_.jobs().at(end.second).profile.accounts, excess->account) > 0)
        reason.jobs.push_back(end.second);
    }
    std::ranges::sort(reason.jobs);
    reason.text = fmt::format("It would take {} past its {}{} limit of {}", account.title,
                              limit.soft == limit.hard ? ""
                              : level == &Limit::soft  ? "soft "
                                                       : "hard ",
                              limit_names[excess->counted], limit.*level);
    reason.text += reason.jobs.empty() ? "." : fmt::format(", counting {}.", job_names(reason.jobs));
    return reason;
  }

  // Adds the bookings on these hosts that the predicate picks.
  void gather(Reason& reason, const Placement& placement,
              const std::function<bool(const Timeline::Booking&)>& picks) const {
    std::set<JobKey> jobs;
    for (const Share& share : placement) {
      bool any = false;
      for (const Timeline::Booking& booking : timeline_.bookings_on(share.node)) {
        if (booking.job == seeker_.job || !picks(booking)) continue;
        jobs.insert(booking.job);
        any = true;
      }
      if (any) reason.nodes.push_back(share.node);
    }
    std::ranges::sort(reason.nodes);
    reason.jobs.assign(jobs.begin(), jobs.end());
  }

  Reason short_of_room() const {
    const Outlook now = outlook(Heed::running_jobs);
    Reason reason{"resources", explain_wait(request_, seeker_.demand, cluster_,
                                            [&](NodeIndex node) { return now.room(node); })};
    const auto when_drained =
        fit(seeker_.demand, cluster_, AllocationPolicy::first_available, room_now(cluster_, seeker_.demand))
            .placement;
    if (!when_drained) return out_of_reach(reason);
    if (detail_ == Detail::brief && !entry_.span) return reason;
    const auto opening = entry_.span ? planned_opening() : earliest_opening(timeline_, seeker_, now_);
    if (!opening) {
      const Reason kept_out = barred(*when_drained);
      return {kept_out.rule, reason.text + " " + kept_out.text, kept_out.nodes};
    }
    gather(reason, opening->placement,
           [&](const Timeline::Booking& booking) { return booking.end(now_) <= opening->start; });
    if (!reason.jobs.empty())
      reason.text +=
          fmt::format(" It waits for {} on {}.", job_names(reason.jobs), node_names(cluster_, reason.nodes));
    if (entry_.span) reason.text += " The room is reserved for it.";
    return reason;
  }

  std::optional<Opening> planned_opening() const {
    const Stay& stay = schedule_.stay_of(seeker_.job);
    Opening opening{stay.span.start, {}};
    for (const Allotment& host : stay.hosts) opening.placement.push_back({host.node, host.slots});
    return opening;
  }

  // It would not fit even if all the scheduler's jobs ended.
  Reason out_of_reach(Reason reason) const {
    const RoomOf idle = room_when_idle(cluster_, seeker_.demand);
    const RoomOf real = room_now(cluster_, seeker_.demand);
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
          fmt::format(" Partly held outside the queue, or with a link down: {}.", node_names(cluster_, held));
    return reason;
  }

  // " A walltime of up to 00:10:00 would let it start now."
  std::string walltime_hint() const {
    Seeker shorter = seeker_;
    while ((shorter.walltime = Outlook(timeline_, shorter, now_, now_).shorter_walltime()) > Seconds{}) {
      if (!Outlook(timeline_, shorter, now_, now_).fit_now()) continue;
      return is_foreseeable(now_ + shorter.walltime, now_)
                 ? fmt::format(" A walltime under {} would let it start now.", clock_text(shorter.walltime))
                 : " Any walltime would let it start now.";
    }
    return {};
  }

  Reason barred(const Placement& placement) const {
    const Outlook now = outlook(Heed::reservations);
    Reason reason{"reservation"};
    std::set<std::size_t> barring;
    for (const Share& share : placement) {
      for (const Timeline::Hold& hold : timeline_.holds_on(share.node)) {
        if (!now.is_barred_by(hold.reservation)) continue;
        barring.insert(hold.reservation);
        if (reason.nodes.empty() || reason.nodes.back() != share.node) reason.nodes.push_back(share.node);
      }
    }
    std::ranges::sort(reason.nodes);
    std::vector<std::string> names;
    for (const std::size_t index : barring) {
      const ReservationRules& rules = timeline_.reservations()[index].rules;
      const Span window =
          rules.window_after(rules.bars_from(now.span(), timeline_.utc_offset), timeline_.utc_offset).value();
      names.push_back(rules.name + (window.start > now_ ? " from " + date_text(window.start) : "") +
                      (window.end != forever ? " until " + date_text(window.end) : ""));
    }
    reason.text = fmt::format("It has no access to the reservation {}, on {}.{}", listed(names),
                              node_names(cluster_, reason.nodes), walltime_hint());
    return reason;
  }

  Reason would_delay(const Placement& placement) const {
    const Outlook now = outlook(Heed::planned_jobs);
    Reason reason{"backfill"};
    Time first = forever;
    gather(reason, placement, [&](const Timeline::Booking& booking) {
      const bool in_the_way = !booking.running && now.is_in_the_way(booking);
      if (in_the_way) first = std::min(first, booking.span.start);
      return in_the_way;
    });
    reason.text =
        fmt::format("It fits now, but would delay {}, with a reservation on {} from {}.{}",
                    job_names(reason.jobs), node_names(cluster_, reason.nodes), when(first), walltime_hint());
    return reason;
  }

  Reason outranked() const {
    const JobKey first = Walk(schedule_, now_, Walk::Purpose::priority).turn().job;
    if (first == seeker_.job || schedule_.policy().backfill.order != BackfillPolicy::Order::none)
      return {"priority", "It fits now, and starts in the next cycle."};
    return {"priority",
            fmt::format("It fits now, but job {} comes first, and BACKFILLPOLICY is NONE.", name_of_(first)),
            {},
            {first}};
  }

  const Schedule& schedule_;
  const Timeline& timeline_;
  const Cluster& cluster_;
  const Schedule::Entry& entry_;
  const Request& request_;
  Seeker seeker_;
  Time now_;
  Detail detail_;
  const std::function<std::string(JobKey)>& name_of_;
};

}  // namespace

Reason reason_for_waiting(const Schedule& schedule, JobKey job, Time now, Detail detail,
                          const std::function<std::string(JobKey)>& name_of) {
  return Inquiry(schedule, job, now, detail, name_of).run();
}

Reason reason_for_no_room(const Schedule& schedule, JobKey job, Time now,
                          const std::function<std::string(JobKey)>& name_of) {
  return Inquiry(schedule, job, now, Detail::full, name_of).no_room();
}

}  // namespace berth
