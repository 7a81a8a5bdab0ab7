#include "queue/engines/torque/tracked_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"
#include "resources/context_rule.hpp"

namespace berth::torque {
namespace {

bool is_running(const Job& job) { return job.started && !job.ended; }

bool same_to_the_schedule(const Job& a, const Job& b) {
  const auto facts = [](const Job& job) {
    return std::tuple(std::tie(job.resources, job.owner, job.group, job.account, job.queue, job.user_priority,
                               job.system_priority, job.rerunnable, job.preempted_at, job.time_suspended),
                      job.started ? Time{} : job.eligible());
  };
  const auto fields = [](const ExecHost& host) { return std::tie(host.name, host.slots, host.contexts); };
  return facts(a) == facts(b) && std::ranges::equal(a.hosts, b.hosts, {}, fields, fields);
}

std::vector<std::pair<std::string, Time>> reservation_names(const Snapshot& snapshot) {
  std::vector<std::pair<std::string, Time>> names;
  names.reserve(snapshot.reservations.size());
  for (const ReservationRules& rules : snapshot.reservations)
    names.emplace_back(rules.name, rules.span.start);
  return names;
}

}  // namespace
TrackedSchedule::TrackedSchedule(const Snapshot& snapshot, SiteSources sources, Time now,
                                 const std::vector<Job>& history)
    : sources_(std::move(sources)),
      rules_(snapshot.rules),
      site_(site_of(snapshot, sources_)),
      names_(site_.cluster),
      schedule_(site_, now, local_clock(now)),
      reservations_(reservation_names(snapshot)) {
  for (const TorqueNode& reported : snapshot.nodes) nodes_.push_back(reported.node);
  for (const Job& job : history) {
    schedule_.enqueue(pending_job_of(job, site_.policy));
    schedule_.start(job.key, job.started.value(), {});
    schedule_.remove(job.key, job.ended.value());
  }
}

bool TrackedSchedule::is_built_for(const Snapshot& snapshot, const SiteSources& sources) const {
  const auto hardware = [](const Node& node) {
    return std::tie(node.name, node.cores, node.properties, node.memory, node.consumables, node.traits);
  };
  const auto config = [](const SiteSources& each) {
    return std::tie(each.maui, each.includes, each.match, each.mpi_types);
  };
  return config(sources) == config(sources_) && reservation_names(snapshot) == reservations_ &&
         snapshot.rules == rules_ &&
         std::ranges::equal(
             snapshot.nodes, nodes_, {}, [&](const TorqueNode& reported) { return hardware(reported.node); },
             hardware);
}

std::optional<Reason> TrackedSchedule::reason_to_exclude(const Snapshot& snapshot,
                                                         const TorqueJob& reported) const {
  const Job& job = reported.job;
  if (job.state == JobState::held)
    return Reason{"hold", "It has a hold, a dependency or an array's slot limit."};
  if (job.state != JobState::queued)
    return Reason{"start_time", "The server is keeping it for its start time or its files."};
  if (!reported.why_impossible.empty())
    return Reason{"never", "berth cannot place it: " + reported.why_impossible};
  if (const auto queue = rules_.queues.find(job.queue);
      queue != rules_.queues.end() && !queue->second.started)
    return Reason{"hold", fmt::format("The queue {} is stopped. qstart starts it.", job.queue)};
  if (!snapshot.scheduling) return Reason{"hold", "Scheduling is turned off on the server."};
  return std::nullopt;
}

// Fills in the contexts of a running job. A node reports a grant up to 45 seconds late. Until then, the count
// that the cycle made is used. For a job that berth did not start, the count is what an idle node would
// grant.
void TrackedSchedule::count_contexts(const Snapshot& snapshot, Job& job) const {
  const auto known = entered_.find(job.key);
  std::map<std::string_view, Contexts> own_counts;
  if (known != entered_.end()) {
    for (const ExecHost& host : known->second.hosts) own_counts[host.name] = host.contexts;
  }
  for (ExecHost& host : job.hosts) {
    const auto index = names_.find(host.name);
    if (!index || !snapshot.nodes[*index].node.fabric) continue;
    const Node& node = snapshot.nodes[*index].node;
    const auto& report = snapshot.nodes[*index].report;
    if (const auto grant = report->grants.find(short_id(job.key)); grant != report->grants.end()) {
      host.contexts = grant->second;
    } else if (own_counts.contains(host.name)) {
      host.contexts = own_counts[host.name];
    } else {
      host.contexts =
          contexts_due({host.slots, false, job.hosts.size() > 1},
                       {report->ranks_per_context, report->usable, report->usable, node.cores, node.cores});
    }
  }
}

void TrackedSchedule::enter(const Job& job) {
  PendingJob pending = pending_job_of(job, site_.policy);
  // The server accepts any QOS, so it is checked here. This throws if the job may not have it.
  if (!job.started)
    with_defaults({{job.owner, job.group, job.account, job.queue, ""}}, pending.request.qos, site_.policy);
  schedule_.enqueue(pending);
  entered_[job.key] = job;
  if (job.started) enter_start(schedule_, job, names_);
}

std::vector<Job> TrackedSchedule::ended_jobs(const Snapshot& snapshot, Time now) const {
  std::map<JobKey, Time> ends;
  for (const Job* const job : running_jobs()) ends[job->key] = now;
  for (const TorqueJob& reported : snapshot.jobs) {
    const auto end = ends.find(reported.job.key);
    if (end == ends.end()) continue;
    end->second = reported.job.ended.value_or(now);
    if (is_running(reported.job)) ends.erase(end);
  }
  std::vector<Job> ended;
  for (const auto& [key, end] : ends) {
    // The time for which the job was suspended is not charged.
    Job& job = ended.emplace_back(entered_.at(key));
    job.started = job.started.value() + job.time_suspended;
    job.ended = std::max(*job.started, job.preempted_at.value_or(end));
  }
  return ended;
}

std::vector<const Job*> TrackedSchedule::running_jobs() const {
  std::vector<const Job*> jobs;
  for (const auto& [end, allocation] : schedule_.timeline().allocations()) {
    if (allocation.running) jobs.push_back(&entered_.at(end.second));
  }
  return jobs;
}

void TrackedSchedule::update(const Snapshot& snapshot, Time now,
                             const std::map<JobKey, std::string>& deferred) {
  for (const Job& job : ended_jobs(snapshot, now)) forget(job.key, job.ended.value());
  exclusions_.clear();
  // The snapshot's own jobs are not copied, because most of them are entered already.
  std::map<JobKey, const Job*> current;
  std::deque<Job> running;
  for (const TorqueJob& reported : snapshot.jobs) {
    const JobKey key = reported.job.key;
    if (reported.job.ended) continue;
    if (is_running(reported.job)) {
      count_contexts(snapshot, running.emplace_back(reported.job));
      current[key] = &running.back();
    } else if (auto reason = reason_to_exclude(snapshot, reported)) {
      exclusions_[key] = *std::move(reason);
    } else if (deferred.contains(key)) {
      exclusions_[key] = {"fault", deferred.at(key)};
    } else {
      current.emplace_hint(current.end(), key, &reported.job);
    }
  }

  std::erase_if(entered_, [&](const auto& entry) {
    const auto& [key, job] = entry;
    const auto successor = current.find(key);
    if (successor != current.end() && same_to_the_schedule(job, *successor->second)) {
      current.erase(successor);
      return false;
    }
    schedule_.withdraw(key);
    return true;
  });
  for (const auto& [key, job] : current) {
    try {
      enter(*job);
    } catch (const Error& fault) {
      exclusions_[key] = {"never", fmt::format("berth cannot place it: {}", first_line(fault.what()))};
    }
  }
  update_nodes(snapshot);
  schedule_.set_clock(local_clock(now));
}

void TrackedSchedule::update_nodes(const Snapshot& snapshot) {
  hung_nodes_.clear();
  for (NodeIndex index = 0; index < snapshot.nodes.size(); ++index) {
    const TorqueNode& reported = snapshot.nodes[index];
    if (reported.is_hung) hung_nodes_.push_back(reported.node.name);
    Load load{.contexts = reported.report ? reported.report->held_outside() : Contexts{}};
    for (const auto& [id, slots] : reported.jobs) {
      const auto parsed = parse_job_id(id);
      const auto job = parsed ? entered_.find(parsed->key) : entered_.end();
      if (job == entered_.end() || !job->second.started || job->second.id != id)
        load.slots += Slots{std::ssize(slots)};
    }
    Node node = schedule_.timeline().cluster()[index];
    const auto state = std::tie(reported.node.up, reported.node.fabric, load);
    if (std::tie(node.up, node.fabric, node.load) == state) continue;
    std::tie(node.up, node.fabric, node.load) = state;
    schedule_.update(index, node);
  }
}

std::vector<ExecHost> TrackedSchedule::hosts_of(JobKey key) const {
  std::vector<ExecHost> hosts;
  for (const HostAllocation& host : schedule_.allocation_of(key).hosts)
    hosts.push_back({site_.cluster[host.node].name, host.slots, host.contexts, {}, host.consumables});
  return hosts;
}

void TrackedSchedule::confirm_start(JobKey key) {
  Job& job = entered_.at(key);
  job.started = schedule_.allocation_of(key).span.start;
  job.hosts = hosts_of(key);
}

void TrackedSchedule::forget(JobKey key, Time now) {
  schedule_.remove(key, now);
  entered_.erase(key);
}

void TrackedSchedule::withdraw(JobKey key) {
  schedule_.withdraw(key);
  entered_.erase(key);
}

SchedulerState TrackedSchedule::state(Time now) const {
  SchedulerState state{.config = shareable_config(sources_),
                       .match = sources_.match,
                       .time = now,
                       .fair_share = fair_share_report(schedule_, now),
                       .idle_since = schedule_.idle_limits().idle_jobs(),
                       .hung_nodes = hung_nodes_};
  for (const JobKey job : schedule_.reserved_jobs()) {
    ReservedJob& reserved = state.reserved_jobs.emplace_back(
        ReservedJob{job, schedule_.allocation_of(job).span.start, hosts_of(job)});
    for (const auto& [victim, preemptee] : schedule_.preemptees()) {
      if (preemptee.phase == Preemptee::Phase::stopping && preemptee.preemptor == job)
        reserved.victims.push_back(victim);
    }
  }
  for (const Node& node : schedule_.timeline().cluster()) {
    if (node.overload != Overload{}) state.overloads[node.name] = node.overload;
  }
  for (const auto& [job, reason] : exclusions_) {
    if (reason.rule == "fault") state.deferred[job] = reason.text;
  }
  return state;
}

// The snapshot may be a little newer than the state, so each job is checked to be as the state has it.
void TrackedSchedule::adopt(const SchedulerState& state, Time now) {
  schedule_.replace_usage(past_usage_of(state.fair_share, state.time));
  schedule_.replace_idle_jobs(state.idle_since, state.time);
  for (const auto& [name, overload] : state.overloads) {
    const auto index = names_.find(name);
    if (!index) continue;
    Node node = schedule_.timeline().cluster()[*index];
    node.overload = overload;
    schedule_.update(*index, node);
  }
  for (const ReservedJob& reserved : state.reserved_jobs) {
    const auto entry = schedule_.jobs().find(reserved.job);
    if (entry == schedule_.jobs().end() || entry->second.state != Schedule::State::eligible) continue;
    schedule_.reserve(reserved.job, std::max(reserved.start, now + Seconds(1)),
                      host_allocations_of({.hosts = reserved.hosts}, names_));
    for (const JobKey victim : reserved.victims) {
      if (!schedule_.preemptees().contains(victim) || schedule_.is_suspended(victim)) continue;
      schedule_.await_victims(reserved.job);
      schedule_.begin_preemption(victim, reserved.job);
    }
  }
}

std::string TrackedSchedule::waiting_reason(JobKey key, BriefReasons& reasons) const {
  if (const Reason* const reason = exclusion(key)) return printable(reason->text);
  const auto entry = schedule_.jobs().find(key);
  if (entry == schedule_.jobs().end() || entry->second.state == Schedule::State::running) return {};
  const Reason reason = reasons.of(key);
  if (reason.rule != "offline" || hung_nodes_.empty()) return printable(reason.text);
  return printable(fmt::format("{} {} {}.", reason.text, hung_mom_remark, listed(hung_nodes_)));
}

const Reason* TrackedSchedule::exclusion(JobKey key) const {
  const auto found = exclusions_.find(key);
  return found != exclusions_.end() ? &found->second : nullptr;
}

}  // namespace berth::torque
