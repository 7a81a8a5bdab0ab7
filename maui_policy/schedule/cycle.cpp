#include "maui_policy/schedule/cycle.hpp"

#include <algorithm>

#include "maui_policy/schedule/limits.hpp"
#include "maui_policy/schedule/priority_order.hpp"
#include "resources/context_rule.hpp"

namespace berth {
namespace {

// A planned job books the contexts that it needs. One that starts gets what the agent would grant it, out of
// those that no planned job needs.
std::vector<Allotment> allot(const Schedule& schedule, JobKey job, const Placement& placement,
                             const Outlook& outlook, bool starting) {
  std::vector<Allotment> hosts;
  hosts.reserve(placement.size());
  for (const Share& share : placement) {
    const Node& node = schedule.timeline().cluster()[share.node];
    const Demand& demand = schedule.jobs().at(job).demand();
    Contexts contexts;
    if (node.fabric && starting) {
      const Load load = outlook.load(share.node);
      const Claim claim{share.slots, demand.access_on(node) == Access::single_job, placement.size() > 1};
      contexts = contexts_due(claim, {.ranks_per_context = demand.ranks_per_context(*node.fabric),
                                      .usable = node.fabric->usable,
                                      .free = node.fabric->usable - load.contexts,
                                      .cores = node.cores,
                                      .free_cores = node.cores - load.slots});
    } else if (node.fabric && placement.size() > 1) {
      contexts = {divide_rounding_up(share.slots.count, demand.ranks_per_context(*node.fabric).count)};
    }
    hosts.push_back({share.node, share.slots, contexts});
  }
  return hosts;
}

// Starts jobs in order of priority, plans the first few that are blocked, and backfills around the plans.
// Plans last from one cycle to the next and only ever move earlier, unless a job outranks or overruns them.
class Cycle {
 public:
  Cycle(Schedule& schedule, Time now)
      : schedule_(schedule), policy_(schedule.policy().backfill), now_(now), freed_(schedule.take_freed()) {}

  std::vector<JobKey> run() && {
    if (policy_.reserving == BackfillPolicy::Reserving::highest) renew_plans();
    const bool all_passed = start_by_priority(&Limit::soft);
    drop_unconfirmed();
    if (policy_.order != BackfillPolicy::Order::none) {
      backfill(&Limit::soft);
      if (schedule_.accounts().has_soft_limits()) backfill(&Limit::hard);
    } else if (all_passed && schedule_.accounts().has_soft_limits()) {
      start_by_priority(&Limit::hard);
    }
    return std::move(started_);
  }

 private:
  // `passed`: it is over a limit or could never start, so it holds back no other job.
  enum class Fate { started, blocked, passed };

  std::size_t depth() const {
    return policy_.order == BackfillPolicy::Order::none ||
                   policy_.reserving == BackfillPolicy::Reserving::never
               ? 0
               : policy_.depth;
  }

  void renew_plans() {
    std::vector<JobKey> jobs(schedule_.planned().begin(), schedule_.planned().end());
    std::ranges::stable_sort(jobs, {}, [this](JobKey job) { return schedule_.stay_of(job).span.start; });
    for (const JobKey job : jobs) settle(job);
  }

  // False if it stopped at a blocked job.
  bool start_by_priority(LimitLevel level) {
    std::size_t blocked = 0;
    for (Walk walk(schedule_, now_, Walk::Purpose::priority); !walk.done();) {
      const JobKey job = walk.turn().job;
      Seconds longest = no_walltime;
      const Fate fate = confirmed_.contains(job) ? Fate::blocked : settle(job, level, &longest);
      if (fate == Fate::blocked && ++blocked >= depth()) return false;
      walk.next(longest);
    }
    return true;
  }

  std::optional<Opening> find_opening(JobKey job) const {
    const Seeker seeker = schedule_.seeker(job);
    if (auto placement = Outlook(schedule_.timeline(), seeker, now_, now_).fit_now())
      return Opening{now_, *std::move(placement)};
    return earliest_opening(schedule_.timeline(), seeker, now_);
  }

  // Starts or plans the job. If it is passed over, so may be those like it with a walltime above `*longest`.
  Fate settle(JobKey job, LimitLevel level = &Limit::soft, Seconds* longest = nullptr) {
    const Schedule::Entry& entry = schedule_.jobs().at(job);
    if (entry.span && entry.span->start > now_ && !freed_) return confirm(job);
    const bool promised = entry.span.has_value();
    // Without one, its start lies in the past.
    const Stay promise = promised ? schedule_.unplan(job) : Stay{};
    const auto pass = [&](bool shorter_might_do) {
      if (longest != nullptr) *longest = shorter_might_do ? entry.turn.walltime - Seconds(1) : Seconds{};
      return Fate::passed;
    };
    const auto excess_on = [&](std::size_t hosts) {
      return find_excess(schedule_, job, hosts, now_ + entry.turn.walltime, level, confirmed_);
    };
    if (const auto excess = promised ? std::nullopt : excess_on(fewest_hosts(entry.demand())))
      return pass(excess->through_plans);

    auto opening = find_opening(job);
    if (opening && opening->start > now_ && outranks_other_plans(*opening, promise, entry) &&
        drop_unconfirmed())
      opening = find_opening(job);
    if (!opening) return pass(!entry.profile.footprint.standings.empty());

    if ((!promised || opening->start == now_) && excess_on(opening->placement.size())) {
      if (promise.span.start <= now_) return pass(true);
      schedule_.plan(job, promise.span.start, promise.hosts);
      return confirm(job);
    }
    const Outlook outlook(schedule_.timeline(), schedule_.seeker(job), now_, opening->start);
    if (opening->start == now_) {
      start(job, opening->placement, outlook);
      return Fate::started;
    }
    if (depth() == 0) return Fate::blocked;
    schedule_.plan(job, opening->start, allot(schedule_, job, opening->placement, outlook, false));
    return confirm(job);
  }

  // A job without a walltime can fit before no plan, and would otherwise fall behind them all.
  static bool outranks_other_plans(const Opening& opening, const Stay& promise,
                                   const Schedule::Entry& entry) {
    return opening.start > promise.span.start || entry.turn.walltime == no_walltime;
  }

  Fate confirm(JobKey job) {
    confirmed_.insert(job);
    return Fate::blocked;
  }

  // False if there was none.
  bool drop_unconfirmed() {
    std::vector<JobKey> jobs;
    std::ranges::set_difference(schedule_.planned(), confirmed_, std::back_inserter(jobs));
    for (const JobKey job : jobs) schedule_.unplan(job);
    return !jobs.empty();
  }

  void start(JobKey job, const Placement& placement, const Outlook& outlook) {
    schedule_.start(job, now_, allot(schedule_, job, placement, outlook, true));
    started_.push_back(job);
  }

  void backfill(LimitLevel level) {
    const FreeIndex& free = schedule_.timeline().free_now();
    if (free.total() == Slots{}) return;
    for (Walk walk(schedule_, now_, Walk::Purpose::backfill); !walk.done() && free.total() > Slots{};)
      walk.next(try_backfill(walk.turn().job, level));
  }

  // Gives the longest walltime with which a job like this one is still worth trying.
  Seconds try_backfill(JobKey job, LimitLevel level) {
    const Schedule::Entry& entry = schedule_.jobs().at(job);
    if (entry.span) return no_walltime;
    Seconds& longest = longest_fitting_.try_emplace(entry.profile.footprint, no_walltime).first->second;
    if (entry.turn.walltime > longest) return longest;
    const Outlook outlook(schedule_.timeline(), schedule_.seeker(job), now_, now_);
    const auto excess_on = [&](std::size_t hosts) {
      return find_excess(schedule_, job, hosts, outlook.span().end, level, confirmed_);
    };
    if (const auto excess = excess_on(fewest_hosts(entry.demand())))
      return excess->through_plans ? outlook.shorter_walltime() : Seconds{};
    const auto placement = outlook.fit_now();
    if (!placement) return longest = outlook.shorter_walltime();
    if (excess_on(placement->size())) return outlook.shorter_walltime();
    start(job, *placement, outlook);
    return no_walltime;
  }

  Schedule& schedule_;
  const BackfillPolicy& policy_;
  Time now_;
  bool freed_;
  // The plans that this cycle has made or kept.
  std::set<JobKey> confirmed_;
  // Room only shrinks during backfill, so what has not fitted will not.
  std::map<Footprint, Seconds> longest_fitting_;
  std::vector<JobKey> started_;
};

}  // namespace

std::vector<JobKey> run_cycle(Schedule& schedule, Time now) {
  schedule.advance(now);
  return Cycle(schedule, now).run();
}

bool force_start(Schedule& schedule, JobKey job, Time now, const NodeSet& hosts) {
  const Seeker usual = schedule.seeker(job);
  Demand demand = usual.demand;
  if (!hosts.empty()) demand.restrict_to(hosts, {});
  for (const Heed heed : {Heed::planned_jobs, Heed::reservations}) {
    const Outlook outlook(schedule.timeline(), {demand, usual.user, usual.standings, usual.walltime, job},
                          now, now, heed);
    const auto placement = outlook.fit_now();
    if (!placement) continue;
    schedule.start(job, now, allot(schedule, job, *placement, outlook, true));
    while (heed != Heed::planned_jobs && !schedule.planned().empty())
      schedule.unplan(*schedule.planned().begin());
    return true;
  }
  return false;
}

}  // namespace berth
