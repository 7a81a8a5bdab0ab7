#include "maui_policy/schedule/preemption.hpp"

#include <algorithm>
#include <tuple>

namespace berth {

VictimSearch::VictimSearch(Schedule& schedule, JobKey preemptor, Time now, Seconds margin,
                           Constraints constraints)
    : schedule_(schedule), pending_(schedule.view_of(preemptor)), now_(now), constraints_(constraints) {
  if (pending_.walltime != no_walltime) pending_.walltime += margin;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the jobs that it puts back are known to run.
VictimSearch::~VictimSearch() {
  while (!taken_out_.empty()) put_back(taken_out_.begin()->first);
}

// The possible victims, the cheapest first. One that is being stopped, or is suspended, costs nothing more.
// As in Maui, any other costs its priority for each slot. Among equals, the latest to start loses the least
// work.
std::vector<JobKey> VictimSearch::candidates() const {
  const double own_priority = schedule_.priority_of(pending_.job, now_);
  std::vector<std::tuple<bool, double, Seconds, JobKey>> costs;
  for (const auto& [job, preemptee] : schedule_.preemptees()) {
    const Schedule::Entry& entry = schedule_.jobs().at(job);
    // A job's priority stops growing when it starts. That of a preemptor grows on, or two such jobs could
    // outgrow and preempt each other for ever.
    const double priority =
        schedule_.priority_of(job, entry.equivalence_key.flags.preemptor ? now_ : entry.span.value().start);
    const bool runs_on = preemptee.phase == Preemptee::Phase::running;
    if (priority >= own_priority && (runs_on || preemptee.preemptor != pending_.job)) continue;
    costs.emplace_back(runs_on, priority / static_cast<double>(entry.resolved().slots.count),
                       now_ - entry.span.value().start, job);
  }
  std::ranges::sort(costs);
  std::vector<JobKey> jobs;
  jobs.reserve(costs.size());
  for (const auto& cost : costs) jobs.push_back(std::get<3>(cost));
  return jobs;
}

std::optional<Placement> VictimSearch::fit() const {
  return Availability(schedule_.timeline(), pending_, now_, now_, constraints_).fit_now();
}

void VictimSearch::take_out(JobKey victim) {
  Allocation rest = taken_out_[victim] = schedule_.allocation_of(victim);
  if (schedule_.policy().preemption == JobAction::suspend ||
      schedule_.preemptees().at(victim).phase == Preemptee::Phase::suspended) {
    for (HostAllocation& host : rest.hosts)
      std::tie(host.slots, host.access) = std::pair(Slots{}, Access::shared);
  } else {
    rest.hosts.clear();
    rest.global_resources = {};
  }
  schedule_.replace_allocation(victim, std::move(rest));
}

void VictimSearch::put_back(JobKey victim) {
  schedule_.replace_allocation(victim, std::move(taken_out_.extract(victim).mapped()));
}

bool VictimSearch::may_be_in_the_way(JobKey victim, const Placement& placement) const {
  const Allocation& allocation = taken_out_.at(victim);
  return (!allocation.global_resources.empty() && !pending_.resolved.global_needs.empty()) ||
         std::ranges::any_of(allocation.hosts, [&](const HostAllocation& host) {
           return std::ranges::count(placement, host.node, &HostSlots::node) > 0;
         });
}

std::optional<Placement> VictimSearch::find() {
  const std::vector<JobKey> jobs = candidates();
  std::size_t taken = 0;
  std::optional<Placement> placement;
  // The number of victims doubles in each round, so that a search that fails costs few placements.
  while (!placement && taken < jobs.size()) {
    for (const std::size_t end = std::min(2 * taken + 1, jobs.size()); taken < end; ++taken)
      take_out(jobs[taken]);
    placement = fit();
  }
  if (!placement) return std::nullopt;
  // Spare every job that the preemptor can do without, the dearest first.
  while (taken-- > 0) {
    const bool must_check = may_be_in_the_way(jobs[taken], *placement);
    put_back(jobs[taken]);
    if (auto without = must_check ? fit() : placement) {
      placement = std::move(without);
    } else {
      take_out(jobs[taken]);
    }
  }
  return placement;
}

std::vector<JobKey> VictimSearch::victims() const {
  std::vector<JobKey> jobs;
  jobs.reserve(taken_out_.size());
  for (const auto& [job, allocation] : taken_out_) jobs.push_back(job);
  return jobs;
}

bool can_resume(const Schedule& schedule, JobKey job) {
  return std::ranges::all_of(schedule.allocation_of(job).hosts, [&](const HostAllocation& own) {
    const Node& node = schedule.timeline().cluster()[own.node];
    Slots in_use = own.slots + node.load.slots;
    for (const Timeline::AllocationOnNode& other : schedule.timeline().allocations_on(own.node)) {
      if (!other.running && schedule.awaiting_victims().contains(other.job)) return false;
      if (!other.running || schedule.is_suspended(other.job)) continue;
      const Access stricter = std::max(own.access, other.host.access);
      if (stricter == Access::single_job ||
          (stricter == Access::single_user && other.user != schedule.jobs().at(job).user))
        return false;
      in_use += other.host.slots;
    }
    return in_use <= node.cores;
  });
}

}  // namespace berth
