#include "maui_policy/schedule/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "maui_policy/admission.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/suggestion.hpp"

namespace berth {

std::size_t fewest_hosts(const Demand& demand) {
  std::size_t hosts = demand.named.size();
  for (const Kind& kind : demand.kinds)
    hosts += demand.match.exact_node ? static_cast<std::size_t>(kind.blocks) : 0;
  return std::max<std::size_t>(hosts, 1);
}

Schedule::Schedule(const Site& site, Time now, Seconds utc_offset)
    : policy_(std::make_shared<SchedulerPolicy>(site.policy)),
      timeline_(site.cluster, site.policy.placement.allocation,
                place_reservations(site.reservations, site.cluster, site.policy.placement.allocation)),
      accounts_(site.policy.fair_share, now),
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

std::string Schedule::refusal(const Applicant& applicant) const {
  const Cluster& cluster = timeline_.cluster();
  Demand demand = resolve(applicant.request, applicant.credentials, cluster, *policy_);
  // The cap is checked below, where the refusal can name the line of the policy that sets it.
  demand.most_hosts.reset();
  const auto placement =
      fit(demand, cluster, AllocationPolicy::first_available, room_when_idle(cluster, demand)).placement;
  if (!placement)
    return explain_never(applicant.request, demand, cluster) + "\n" +
           advise(applicant.request, demand, cluster);

  const Tally tally = tally_of(demand, placement->size());
  if (std::string cap = exceeded_cap(tally, applicant.request.walltime, applicant.credentials, *policy_);
      !cap.empty())
    return cap;
  Accounts own(policy_->fair_share, now_);
  for (const AccountId id : own.open(applicant.credentials, *policy_)) {
    for (const Counted counted : all_counted) {
      const auto& limit = own[id].limits[counted];
      if (limit && tally[counted] > limit->hard) {
        return fmt::format("{} counts {} towards {}, and the limit for {} is {}.", shape(applicant.request),
                           tally[counted], limit_names[counted], own[id].title, limit->hard);
      }
    }
  }
  return {};
}

std::shared_ptr<const Shape> Schedule::shape_of(const Applicant& applicant) {
  const bool queue_matters = policy_->rules_for(applicant.credentials, Credential::queue) != nullptr;
  const std::string_view queue =
      queue_matters ? std::string_view(applicant.credentials[Credential::queue]) : "";
  const ByGeometry::Key key{applicant.request, queue, most_hosts_for(applicant.credentials, *policy_)};
  if (const auto known = shapes_.find(key); known != shapes_.end()) return *known;
  constexpr std::size_t spare_shapes = 1024;
  if (shapes_.size() > 2 * jobs_.size() + spare_shapes)
    std::erase_if(shapes_, [](const auto& shape) { return shape.use_count() == 1; });
  Shape shape{applicant.request, std::string(queue),
              resolve(applicant.request, applicant.credentials, timeline_.cluster(), *policy_)};
  return *shapes_.insert(std::make_shared<const Shape>(std::move(shape))).first;
}

void Schedule::tell_users_apart() {
  users_matter_ = true;
  lines_.clear();
  for (auto& [key, entry] : jobs_) {
    entry.profile.footprint.user = entry.user;
    if (entry.stage == Stage::waiting) lines_[entry.profile].add(entry.turn);
  }
}

void Schedule::enqueue(const Applicant& applicant) {
  Entry entry{
      .profile = {.footprint = {shape_of(applicant)},
                  .accounts = accounts_.open(applicant.credentials, *policy_),
                  .boost = applicant.boost},
      .turn = {applicant.eligible, applicant.key, applicant.request.walltime.value_or(no_walltime)},
      .user = users_.try_emplace(applicant.credentials[Credential::user], users_.size() + 1).first->second};
  Profile& profile = entry.profile;
  if (entry.demand().access == Access::single_user && !users_matter_) tell_users_apart();
  if (users_matter_) profile.footprint.user = entry.user;
  for (const Reservation& reservation : timeline_.reservations())
    profile.footprint.standings.push_back(reservation.rules.standing_of(applicant.credentials));
  if (!applicant.array.empty()) {
    const auto limit = applicant.slot_limit > 0
                           ? std::optional(Limit{applicant.slot_limit, applicant.slot_limit})
                           : std::nullopt;
    profile.accounts.push_back(accounts_.open("array " + applicant.array, Limits{{limit}}));
  }
  if (applicant.site_limits[Counted::jobs])
    profile.accounts.push_back(accounts_.open("the site", applicant.site_limits));
  const BackfillPolicy& backfill = policy_->backfill;
  if (policy_->weights.depend_on_walltime() ||
      (backfill.order == BackfillPolicy::Order::best_fit && backfill.metric != BackfillPolicy::Metric::procs))
    profile.walltime = entry.turn.walltime;
  if (policy_->weights.can_fall_with_time()) profile.eligible = applicant.eligible;

  if (std::string cap = exceeded_cap(tally_of(entry.demand(), fewest_hosts(entry.demand())),
                                     applicant.request.walltime, applicant.credentials, *policy_);
      !cap.empty()) {
    entry.stage = Stage::capped;
    caps_exceeded_[applicant.key] = std::move(cap);
  } else if (applicant.eligible > now_) {
    entry.stage = Stage::deferred;
    deferred_.emplace(applicant.eligible, applicant.key);
  } else {
    lines_[profile].add(entry.turn);
  }
  jobs_.emplace(applicant.key, std::move(entry));
}

void Schedule::leave_queue(Entry& entry) {
  const JobKey job = entry.turn.job;
  if (entry.span) {
    unplan(job);
    freed_ = true;
  }
  if (entry.stage == Stage::deferred) {
    deferred_.erase({entry.turn.eligible, job});
  } else if (entry.stage == Stage::capped) {
    caps_exceeded_.erase(job);
  } else {
    const auto line = lines_.find(entry.profile);
    line->second.remove(entry.turn);
    if (line->second.empty()) lines_.erase(line);
  }
}

void Schedule::book(Entry& entry, Time time, bool running, std::vector<Allotment> hosts) {
  const auto admits_it = [&](const Timeline::Hold& hold) {
    return entry.profile.footprint.standings[hold.reservation] != Standing::barred;
  };
  for (Allotment& host : hosts) {
    host.access = entry.demand().access_on(timeline_.cluster()[host.node]);
    host.reserved = !timeline_.holds_on(host.node).empty() &&
                    std::ranges::all_of(timeline_.holds_on(host.node), admits_it);
  }
  entry.span = {time, time + entry.turn.walltime};
  entry.hosts = hosts.size();
  timeline_.book(entry.turn.job,
                 {*entry.span, running, entry.user, entry.demand().memory_per_slot, std::move(hosts)});
}

Charge Schedule::charge_of(const Entry& entry) const {
  const Tally tally = tally_of(entry.demand(), entry.hosts);
  return {tally, std::max(static_cast<double>(tally[Counted::procs]),
                          slots_per_memory_ * static_cast<double>(tally[Counted::memory]))};
}

void Schedule::start(JobKey job, Time time, std::vector<Allotment> hosts) {
  Entry& entry = jobs_.at(job);
  leave_queue(entry);
  entry.stage = Stage::running;
  book(entry, time, true, std::move(hosts));
  accounts_.begin(entry.profile.accounts, charge_of(entry), time);
}

void Schedule::plan(JobKey job, Time time, std::vector<Allotment> hosts) {
  book(jobs_.at(job), time, false, std::move(hosts));
  planned_.insert(job);
}

Stay Schedule::unplan(JobKey job) {
  planned_.erase(job);
  return timeline_.release(job, std::exchange(jobs_.at(job).span, std::nullopt).value().end);
}

void Schedule::remove(JobKey job, Time time) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) return;
  Entry& entry = found->second;
  if (entry.stage == Stage::running) {
    timeline_.release(job, entry.span.value().end);
    accounts_.end(entry.profile.accounts, charge_of(entry), time);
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
  for (; !deferred_.empty() && deferred_.begin()->first <= now; deferred_.erase(deferred_.begin())) {
    Entry& entry = jobs_.at(deferred_.begin()->second);
    entry.stage = Stage::waiting;
    lines_[entry.profile].add(entry.turn);
  }
  accounts_.weigh_shares(now);
}

Time Schedule::next_event(Time now) const {
  Time next = deferred_.empty() ? forever : deferred_.begin()->first;
  const auto& starts = timeline_.planned_starts();
  if (const auto start = starts.upper_bound(now); start != starts.end() && is_foreseeable(*start, now))
    next = std::min(next, *start);
  for (const Reservation& reservation : timeline_.reservations()) {
    if (!lines_.empty()) next = std::min(next, reservation.rules.opening_after(now, timeline_.utc_offset));
  }
  return next;
}

Seeker Schedule::seeker(JobKey job) const {
  const Entry& entry = jobs_.at(job);
  return {entry.demand(), entry.user, entry.profile.footprint.standings, entry.turn.walltime, job};
}

double Schedule::priority_of(const Profile& profile, const Turn& turn, Time now) const {
  const Demand& demand = profile.footprint.shape->demand;
  PriorityFactors factors{.queued = now - turn.eligible,
                          .walltime = turn.walltime,
                          .size = tally_of(demand, fewest_hosts(demand))};
  accounts_.fill_in(factors, profile.accounts);
  return priority(policy_->weights, factors) + profile.boost;
}

}  // namespace berth
