#include "maui_policy/schedule/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "maui_policy/admission.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {
namespace {

bool order_depends_on_walltime(const SchedulerPolicy& policy) {
  const BackfillPolicy& backfill = policy.backfill;
  return policy.weights.depend_on_walltime() || (backfill.order == BackfillPolicy::Order::best_fit &&
                                                 backfill.metric != BackfillPolicy::Metric::procs);
}

}  // namespace

std::size_t fewest_hosts(const ResolvedRequest& resolved) {
  std::size_t hosts = resolved.named.size();
  for (const ChunkSpec& spec : resolved.chunk_specs)
    hosts += resolved.match.exact_node ? static_cast<std::size_t>(spec.chunks) : 0;
  return std::max<std::size_t>(hosts, 1);
}

Schedule::Schedule(const Site& site, Time now, Seconds utc_offset)
    : policy_(std::make_shared<SchedulerPolicy>(site.policy)),
      timeline_(site.cluster, site.policy.placement.allocation,
                place_reservations(site.reservations, site.cluster, site.policy.placement.allocation)),
      usage_(site.policy.fair_share, now),
      now_(now) {
  timeline_.utc_offset = utc_offset;
  double slots = 0;
  double mebibytes = 0;
  for (const Node& node : site.cluster) {
    slots += static_cast<double>(node.cores.count);
    mebibytes += static_cast<double>(node.memory.value_or(Bytes{}).count >> 20);
    users_matter_ = users_matter_ || node.access == Access::single_user;
  }
  if (site.policy.fair_share.metric == FairSharePolicy::Metric::equivalents && mebibytes > 0)
    slots_per_memory_ = slots / mebibytes;
}

std::string Schedule::refusal(const PendingJob& pending) const {
  const Cluster& cluster = timeline_.cluster();
  ResolvedRequest resolved = resolve(pending.request, pending.credentials, cluster, *policy_);
  // The cap is checked below, where the refusal can name the line of the policy that sets it.
  resolved.most_hosts.reset();
  bind_to_reservation(resolved, pending.request.reservation, timeline_.reservations(), cluster);
  if (resolved.reservation) {
    const ReservationRules& rules = timeline_.reservations()[*resolved.reservation].rules;
    if (rules.affinity_for(pending.credentials) == ReservationAffinity::denied)
      return fmt::format("the reservation {} does not admit this job.", rules.name);
    if (!rules.window_after(now_, timeline_.utc_offset))
      return fmt::format("the reservation {} has ended.", rules.name);
  }
  const auto placement =
      fit(resolved, cluster, AllocationPolicy::first_available, available_when_idle(cluster, resolved))
          .placement;
  if (!placement)
    return explain_never(pending.request, resolved, cluster) + "\n" +
           suggest_alternative(pending.request, resolved, cluster);

  const ResourceCounts counts = counts_of(resolved, placement->size());
  if (std::string cap = exceeded_cap(counts, pending.request.walltime, pending.credentials, *policy_);
      !cap.empty())
    return cap;
  UsageTracker own(policy_->fair_share, now_);
  for (const UsageId id : own.records_for(pending.credentials, *policy_)) {
    for (const LimitedResource resource : all_limited_resources) {
      const auto& limit = own[id].limits[resource];
      if (limit && counts[resource] > limit->hard) {
        return fmt::format("{} counts {} towards {}, and the limit for {} is {}.",
                           short_form(pending.request), counts[resource], limit_names[resource],
                           own[id].title, limit->hard);
      }
    }
  }
  return {};
}

void Schedule::separate_classes_by_user() {
  users_matter_ = true;
  equivalence_classes_.clear();
  for (auto& [key, entry] : jobs_) {
    entry.equivalence_key.fit_key.user = entry.user;
    if (entry.state == State::eligible) equivalence_classes_[entry.equivalence_key].add(entry.position);
  }
}

EquivalenceKey Schedule::equivalence_key_of(const PendingJob& pending, UserId user) {
  EquivalenceKey key{.fit_key = {requests_.find_or_resolve(pending.request, pending.credentials, timeline_,
                                                           *policy_, jobs_.size())},
                     .usage_ids = usage_.records_for(pending.credentials, *policy_),
                     .user_priority = pending.user_priority};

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
  if (pending.site_limits[LimitedResource::jobs])
    key.usage_ids.push_back(usage_.record_named("the site", pending.site_limits));

  if (order_depends_on_walltime(*policy_)) key.walltime = pending.request.walltime.value_or(no_walltime);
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
  if (std::string cap = exceeded_cap(counts_of(entry.resolved(), fewest_hosts(entry.resolved())),
                                     pending.request.walltime, pending.credentials, *policy_);
      !cap.empty()) {
    entry.state = State::over_cap;
    caps_exceeded_[pending.key] = std::move(cap);
  } else if (pending.eligible > now_) {
    entry.state = State::before_start_time;
    future_jobs_.emplace(pending.eligible, pending.key);
  } else {
    equivalence_classes_[entry.equivalence_key].add(entry.position);
  }
  jobs_.emplace(pending.key, std::move(entry));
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
  } else {
    const auto equivalents = equivalence_classes_.find(entry.equivalence_key);
    equivalents->second.remove(entry.position);
    if (equivalents->second.empty()) equivalence_classes_.erase(equivalents);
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

Charge Schedule::charge_of(const Entry& entry) const {
  const ResourceCounts counts = counts_of(entry.resolved(), entry.hosts);
  return {counts, std::max(static_cast<double>(counts[LimitedResource::procs]),
                           slots_per_memory_ * static_cast<double>(counts[LimitedResource::memory]))};
}

void Schedule::start(JobKey job, Time time, std::vector<HostAllocation> hosts) {
  Entry& entry = jobs_.at(job);
  leave_queue(entry);
  entry.state = State::running;
  allocate(entry, time, true, std::move(hosts));
  usage_.begin(entry.equivalence_key.usage_ids, charge_of(entry), time);
}

void Schedule::reserve(JobKey job, Time time, std::vector<HostAllocation> hosts) {
  allocate(jobs_.at(job), time, false, std::move(hosts));
  reserved_jobs_.insert(job);
}

Allocation Schedule::cancel_reservation(JobKey job) {
  reserved_jobs_.erase(job);
  return timeline_.release(job, std::exchange(jobs_.at(job).span, std::nullopt).value().end);
}

void Schedule::remove(JobKey job, Time time) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  Entry& entry = found->second;
  if (entry.state == State::running) {
    timeline_.release(job, entry.span.value().end);
    usage_.end(entry.equivalence_key.usage_ids, charge_of(entry), time);
    freed_ = true;
  } else {
    leave_queue(entry);
  }
  jobs_.erase(found);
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
    equivalence_classes_[entry.equivalence_key].add(entry.position);
  }
  usage_.update_fair_share(now);
}

Time Schedule::next_event(Time now) const {
  Time next = future_jobs_.empty() ? forever : future_jobs_.begin()->first;
  const auto& starts = timeline_.reserved_starts();
  if (const auto start = starts.upper_bound(now); start != starts.end() && is_foreseeable(*start, now))
    next = std::min(next, *start);
  for (const Reservation& reservation : timeline_.reservations()) {
    if (equivalence_classes_.empty()) break;
    next = std::min(next, reservation.rules.next_release_after(now, timeline_.utc_offset));
    if (has_advres_jobs_)
      next = std::min(next, reservation.rules.next_start_after(now, timeline_.utc_offset));
  }
  return next;
}

PendingJobView Schedule::view_of(JobKey job) const {
  const Entry& entry = jobs_.at(job);
  return {entry.resolved(), entry.user, entry.equivalence_key.fit_key.affinities, entry.position.walltime,
          job};
}

double Schedule::priority_of(const EquivalenceKey& equivalence_key, const QueuePosition& position,
                             Time now) const {
  const ResolvedRequest& resolved = equivalence_key.resolved();
  PriorityFactors factors{.queued = now - position.eligible,
                          .walltime = position.walltime,
                          .size = counts_of(resolved, fewest_hosts(resolved))};
  usage_.fill_in(factors, equivalence_key.usage_ids);
  return priority(policy_->weights, factors) + equivalence_key.user_priority;
}

}  // namespace berth
