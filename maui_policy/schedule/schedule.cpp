#include "maui_policy/schedule/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "maui_policy/admission.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/limits.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

bool order_depends_on_walltime(const SchedulerPolicy& policy) {
  const BackfillPolicy& backfill = policy.backfill;
  return policy.weights.depend_on_walltime() || (backfill.order == BackfillPolicy::Order::best_fit &&
                                                 backfill.metric != BackfillPolicy::Metric::procs);
}

bool is_preemptible(const PendingJob& pending, JobFlags flags, const SchedulerPolicy& policy) {
  const bool is_preemptee =
      flags.preemptee || pending.request.permissions.find("PREEMPTEE") != std::string::npos;
  return is_preemptee && policy.preemption && (pending.rerunnable || policy.preemption != JobAction::requeue);
}

}  // namespace
std::size_t fewest_hosts(const ResolvedRequest& resolved) {
  std::size_t hosts = resolved.named.size();
  for (const ChunkSpec& spec : resolved.chunk_specs)
    hosts += resolved.match.exact_node ? static_cast<std::size_t>(spec.chunks) : 0;
  return std::max<std::size_t>(hosts, 1);
}

Schedule::Schedule(const Site& site, Time now, const LocalClock& clock)
    : policy_(std::make_shared<SchedulerPolicy>(site.policy)),
      timeline_(site.cluster, site.policy.placement.allocation,
                place_reservations(site.reservations, site.cluster, site.policy.placement.allocation)),
      usage_(site.policy.fair_share, now),
      now_(now) {
  timeline_.clock = clock;
  double slots = 0;
  double mebibytes = 0;
  for (const Node& node : site.cluster) {
    slots += static_cast<double>(node.cores.count);
    mebibytes += static_cast<double>(node.memory.value_or(Bytes{}).count >> 20);
    users_matter_ = users_matter_ || node.access == Access::single_user;
  }
  if (mebibytes > 0) slots_per_memory_ = slots / mebibytes;
  for (const PastUsage& usage : site.past_usage) usage_.inherit(usage, *policy_);
}

std::string Schedule::refusal(const PendingJob& pending) const {
  const Cluster& cluster = timeline_.cluster();
  ResolvedRequest resolved =
      resolve(pending.request, host_rules_for(pending.credentials, *policy_), cluster, *policy_);
  // The cap is checked below, where the refusal can name the line of the policy that sets it.
  resolved.most_hosts.reset();
  bind_to_reservation(resolved, pending.request.reservation, timeline_.reservations(), cluster);
  if (resolved.reservation) {
    const ReservationRules& rules = timeline_.reservations()[*resolved.reservation].rules;
    if (rules.affinity_for(pending.credentials) == ReservationAffinity::denied)
      return fmt::format("the reservation {} does not admit this job.", rules.name);
    if (!rules.window_after(now_, timeline_.clock))
      return fmt::format("the reservation {} has ended.", rules.name);
  }
  const auto placement =
      fit(resolved, cluster, AllocationPolicy::first_available, available_when_idle(cluster, resolved))
          .placement;
  if (!placement)
    return explain_never(pending.request, resolved, cluster) + "\n" +
           suggest_alternative(pending.request, resolved, cluster);

  const std::string cap = exceeded_cap(berth::counts_of(resolved, placement->size()),
                                       pending.request.walltime, pending.credentials, *policy_);
  return cap.empty() ? limit_exceeded_alone(*this, pending, resolved, placement->size()) : cap;
}

void Schedule::separate_classes_by_user() {
  users_matter_ = true;
  equivalence_classes_.clear();
  ranking_ = {};
  for (auto& [key, entry] : jobs_) {
    entry.equivalence_key.fit_key.user = entry.user;
    if (entry.state == State::eligible) join_class(entry);
  }
}

EquivalenceKey Schedule::equivalence_key_of(const PendingJob& pending, UserId user) {
  EquivalenceKey key{.fit_key = {requests_.find_or_resolve(pending.request, pending.credentials, timeline_,
                                                           *policy_, jobs_.size())},
                     .usage_ids = usage_.records_for(pending.credentials, *policy_),
                     .added_priority = pending.user_priority,
                     .flags = flags_for(pending.credentials, *policy_)};
  (pending.system_priority.is_relative ? key.added_priority : key.system_priority) +=
      pending.system_priority.value;
  key.has_idle_limits = usage_.has_idle_limits() && std::ranges::any_of(key.usage_ids, [this](UsageId id) {
                          return has_any(usage_[id].idle_limits);
                        });

  if (key.resolved().access == Access::single_user && !users_matter_) separate_classes_by_user();
  has_advres_jobs_ = has_advres_jobs_ || key.resolved().reservation;
  if (users_matter_) key.fit_key.user = user;
  for (const Reservation& reservation : timeline_.reservations())
    key.fit_key.affinities.push_back(reservation.rules.affinity_for(pending.credentials));

  if (!pending.array.empty()) {
    const auto limit =
        pending.slot_limit > 0 ? std::optional(Limit{pending.slot_limit, pending.slot_limit}) : std::nullopt;
    key.usage_ids.push_back(usage_.record_named("array " + pending.array, Limits{{limit}}));
  }
  if (policy_->system.limits[LimitedResource::jobs])
    key.usage_ids.push_back(usage_.record_named("the site", policy_->system.limits));

  if (order_depends_on_walltime(*policy_) || usage_.has_limits_on_time())
    key.walltime = pending.request.walltime.value_or(no_walltime);
  if (policy_->weights.can_fall_with_time()) key.eligible = pending.eligible;
  return key;
}

void Schedule::enqueue(const PendingJob& pending) {
  const UserId user =
      users_.try_emplace(pending.credentials[Credential::user], users_.size() + 1).first->second;
  Entry entry{.equivalence_key = equivalence_key_of(pending, user),
              .position = {pending.eligible, pending.key, pending.request.walltime.value_or(no_walltime),
                           pending.rank.value_or(pending.key)},
              .user = user};
  entry.is_preemptible = is_preemptible(pending, entry.equivalence_key.flags, *policy_);
  if (std::string cap = exceeded_cap(berth::counts_of(entry.resolved(), fewest_hosts(entry.resolved())),
                                     pending.request.walltime, pending.credentials, *policy_);
      !cap.empty()) {
    entry.state = State::over_cap;
    caps_exceeded_[pending.key] = std::move(cap);
  } else if (!policy_->is_scheduling ||
             policy_->stopped_queues.contains(pending.credentials[Credential::queue])) {
    entry.state = State::in_stopped_queue;
  } else if (pending.eligible > now_) {
    entry.state = State::before_start_time;
    future_jobs_.emplace(pending.eligible, pending.key);
  } else {
    join_class(entry);
  }
  jobs_.emplace(pending.key, std::move(entry));
}

void Schedule::join_class(const Entry& entry) {
  EquivalenceClass& equivalents = equivalence_classes_[entry.equivalence_key];
  const bool was_empty = equivalents.empty();
  equivalents.add(entry.position);
  if (equivalents.front().job != entry.position.job) return;
  if (!was_empty) ranking_.remove(equivalents.rank);
  equivalents.rank = ranking_.add(entry.position.job);
}

void Schedule::leave_queue(Entry& entry) {
  const JobKey job = entry.position.job;
  if (entry.span) {
    cancel_reservation(job);
    freed_ = true;
  }
  if (entry.state == State::before_start_time) {
    future_jobs_.erase({entry.position.eligible, job});
  } else if (entry.state == State::over_cap) {
    caps_exceeded_.erase(job);
  } else if (entry.state == State::eligible) {
    const auto equivalents = equivalence_classes_.find(entry.equivalence_key);
    equivalents->second.remove(entry.position);
    if (equivalents->second.empty()) {
      ranking_.remove(equivalents->second.rank);
      equivalence_classes_.erase(equivalents);
    } else if (entry.position < equivalents->second.front()) {
      ranking_.replace_first(equivalents->second.rank, equivalents->second.front().job);
    }
  }
}

void Schedule::allocate(Entry& entry, Time time, bool running, std::vector<HostAllocation> hosts) {
  const auto admits_it = [&](const Timeline::ReservedSlots& kept) {
    return entry.equivalence_key.fit_key.affinities[kept.reservation] != ReservationAffinity::denied;
  };
  for (HostAllocation& host : hosts) {
    host.access = entry.resolved().access_on(timeline_.cluster()[host.node]);
    entry.resolved().fill_in(host.consumables, host.slots);
    host.within_reservation = !timeline_.reserved_slots_on(host.node).empty() &&
                              std::ranges::all_of(timeline_.reserved_slots_on(host.node), admits_it);
  }
  entry.span = {time, time + entry.position.walltime};
  entry.hosts = hosts.size();
  Allocation allocation{*entry.span, running, entry.user, std::move(hosts)};
  for (const GlobalNeed& need : entry.resolved().global_needs)
    allocation.global_resources.set(need.resource, need.amount);
  timeline_.allocate(entry.position.job, std::move(allocation));
}

ResourceCounts Schedule::counts_of(const ResolvedRequest& resolved, std::size_t hosts,
                                   Seconds walltime) const {
  ResourceCounts counts = berth::counts_of(resolved, hosts);
  const std::int64_t procs = counts[LimitedResource::procs];
  counts[LimitedResource::equivalents] = std::max(
      procs,
      static_cast<std::int64_t>(slots_per_memory_ * static_cast<double>(counts[LimitedResource::memory])));
  counts[LimitedResource::walltime] = std::min(walltime, assumed_walltime).count();
  // No cluster has more slots than this, and the product with more could overflow.
  constexpr auto most_slots = most_slots_per_node.count * static_cast<std::int64_t>(most_nodes);
  counts[LimitedResource::proc_seconds] = std::min(procs, most_slots) * counts[LimitedResource::walltime];
  return counts;
}

Charge Schedule::charge_of(const Entry& entry) const {
  Charge charge{counts_of(entry.resolved(), entry.hosts, entry.position.walltime)};
  const std::int64_t procs = charge.counts[LimitedResource::procs];
  const std::int64_t start = entry.span.value().start.time_since_epoch().count();
  charge.counts[LimitedResource::walltime] += start;
  charge.counts[LimitedResource::proc_seconds] += procs * start;
  if (usage_.has_consumable_limits()) {
    for (const Need& need : entry.resolved().needs) charge.consumables.set(need.resource, need.total);
    for (const GlobalNeed& need : entry.resolved().global_needs)
      charge.consumables.set(need.resource, need.amount);
  }
  if (is_suspended(entry.position.job)) return charge;
  charge.procs = static_cast<double>(procs);
  if (policy_->fair_share.metric == FairSharePolicy::Metric::equivalents)
    charge.procs = std::max(charge.procs,
                            slots_per_memory_ * static_cast<double>(charge.counts[LimitedResource::memory]));
  return charge;
}

void Schedule::start(JobKey job, Time time, std::vector<HostAllocation> hosts) {
  Entry& entry = jobs_.at(job);
  leave_queue(entry);
  entry.state = State::running;
  allocate(entry, time, true, std::move(hosts));
  usage_.begin(entry.equivalence_key.usage_ids, charge_of(entry), time);
  if (entry.is_preemptible) preemptees_[job] = {};
}

bool Schedule::is_suspended(JobKey job) const {
  const auto preemptee = preemptees_.find(job);
  return preemptee != preemptees_.end() && preemptee->second.phase == Preemptee::Phase::suspended;
}

void Schedule::suspend(JobKey job, Time time) {
  const Entry& entry = jobs_.at(job);
  usage_.end(entry.equivalence_key.usage_ids, charge_of(entry), time);
  preemptees_[job].phase = Preemptee::Phase::suspended;
  preemptees_[job].suspended_at = time;
  usage_.begin(entry.equivalence_key.usage_ids, charge_of(entry), time);
}

// The job's start moves later by the time that it was suspended, which leaves it the rest of its walltime.
void Schedule::resume(JobKey job, Time time) {
  const Entry& entry = jobs_.at(job);
  usage_.end(entry.equivalence_key.usage_ids, charge_of(entry), time);
  Allocation allocation = allocation_of(job);
  allocation.span.start += time - preemptees_.at(job).suspended_at;
  allocation.span.end = allocation.span.start + entry.position.walltime;
  replace_allocation(job, std::move(allocation));
  preemptees_[job] = {};
  if (!entry.is_preemptible) preemptees_.erase(job);
  usage_.begin(entry.equivalence_key.usage_ids, charge_of(entry), time);
}

void Schedule::replace_allocation(JobKey job, Allocation allocation) {
  timeline_.release(job, std::exchange(jobs_.at(job).span.value(), allocation.span).end);
  timeline_.allocate(job, std::move(allocation));
}

void Schedule::end_run(Entry& entry, Time time) {
  const JobKey job = entry.position.job;
  usage_.end(entry.equivalence_key.usage_ids, charge_of(entry), time);
  timeline_.release(job, std::exchange(entry.span, std::nullopt).value().end);
  preemptees_.erase(job);
  freed_ = true;
}

void Schedule::requeue(JobKey job, Time time) {
  Entry& entry = jobs_.at(job);
  end_run(entry, time);
  entry.state = State::eligible;
  entry.position.eligible = time;
  if (policy_->weights.can_fall_with_time()) entry.equivalence_key.eligible = time;
  join_class(entry);
}

void Schedule::reserve(JobKey job, Time time, std::vector<HostAllocation> hosts) {
  allocate(jobs_.at(job), time, false, std::move(hosts));
  reserved_jobs_.insert(job);
}

Allocation Schedule::cancel_reservation(JobKey job) {
  reserved_jobs_.erase(job);
  awaiting_victims_.erase(job);
  return timeline_.release(job, std::exchange(jobs_.at(job).span, std::nullopt).value().end);
}

void Schedule::remove(JobKey job, Time time) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  Entry& entry = found->second;
  if (entry.state == State::running) {
    end_run(entry, time);
  } else {
    leave_queue(entry);
  }
  jobs_.erase(found);
}

void Schedule::withdraw(JobKey job) {
  if (is_suspended(job)) resume(job, preemptees_.at(job).suspended_at);
  const auto found = jobs_.find(job);
  if (found != jobs_.end()) remove(job, found->second.span.value_or(TimeSpan{now_}).start);
}

void Schedule::update(NodeIndex index, const Node& node) {
  timeline_.update(index, node);
  freed_ = true;
}

void Schedule::advance(Time now) {
  now_ = now;
  for (; !future_jobs_.empty() && future_jobs_.begin()->first <= now;
       future_jobs_.erase(future_jobs_.begin())) {
    Entry& entry = jobs_.at(future_jobs_.begin()->second);
    entry.state = State::eligible;
    join_class(entry);
  }
  // A suspended job cannot end before it has had the rest of its walltime.
  for (const auto& [job, preemptee] : preemptees_) {
    if (preemptee.phase != Preemptee::Phase::suspended) continue;
    Allocation allocation = allocation_of(job);
    allocation.span.end =
        allocation.span.start + jobs_.at(job).position.walltime + (now - preemptee.suspended_at);
    replace_allocation(job, std::move(allocation));
  }
  usage_.update_fair_share(now);
  if (usage_.has_idle_limits()) idle_limits_.update(*this, now);
  ranking_.renew(*this, now, [this](JobKey job, ClassRanking::Rank rank) {
    equivalence_classes_.at(jobs_.at(job).equivalence_key).rank = rank;
  });
}

Time Schedule::next_event(Time now) const {
  Time next = future_jobs_.empty() ? forever : future_jobs_.begin()->first;
  // What running jobs count against MAXPS and MAXWC falls all the time.
  if (usage_.has_limits_on_time() && !equivalence_classes_.empty() &&
      timeline_.allocations().size() > reserved_jobs_.size())
    next = std::min(next, now + std::chrono::minutes(1));
  const auto& starts = timeline_.reserved_starts();
  if (const auto start = starts.upper_bound(now); start != starts.end() && is_foreseeable(*start, now))
    next = std::min(next, *start);
  for (const Reservation& reservation : timeline_.reservations()) {
    if (equivalence_classes_.empty()) break;
    next = std::min(next, reservation.rules.next_release_after(now, timeline_.clock));
    if (has_advres_jobs_) next = std::min(next, reservation.rules.next_start_after(now, timeline_.clock));
  }
  return next;
}

PendingJobView Schedule::view_of(JobKey job) const {
  const Entry& entry = jobs_.at(job);
  return {entry.resolved(), entry.user, entry.equivalence_key.fit_key.affinities, entry.position.walltime,
          job};
}

PriorityFactors Schedule::priority_factors(const EquivalenceKey& equivalence_key,
                                           const QueuePosition& position, Time now) const {
  const ResolvedRequest& resolved = equivalence_key.resolved();
  const bool may_be_blocked =
      equivalence_key.has_idle_limits && jobs_.at(position.job).state != State::running;
  PriorityFactors factors{
      .queued = now - (may_be_blocked ? idle_limits_.idle_since(position, now) : position.eligible),
      .walltime = position.walltime,
      .size = counts_of(resolved, fewest_hosts(resolved), position.walltime)};
  usage_.fill_in(factors, equivalence_key.usage_ids);
  return factors;
}

double Schedule::priority_from(const EquivalenceKey& equivalence_key, const PriorityFactors& factors) const {
  constexpr double system_priority_base = 1e9;
  if (equivalence_key.system_priority > 0) return system_priority_base + equivalence_key.system_priority;
  // As in Maui, no other job passes that base.
  return std::min(system_priority_base, priority(policy_->weights, factors) + equivalence_key.added_priority);
}

double Schedule::priority_of(const EquivalenceKey& equivalence_key, const QueuePosition& position,
                             Time now) const {
  return priority_from(equivalence_key, priority_factors(equivalence_key, position, now));
}

double Schedule::priority_bound(JobKey job, Time until) const {
  const Entry& entry = jobs_.at(job);
  PriorityFactors factors = priority_factors(entry.equivalence_key, entry.position, until);
  // An idle limit can only shorten the queue time.
  factors.queued = until - entry.position.eligible;
  return priority_from(entry.equivalence_key, factors);
}

double Schedule::priority_of(JobKey job, Time now) const {
  const Entry& entry = jobs_.at(job);
  return priority_of(entry.equivalence_key, entry.position, now);
}

}  // namespace berth
