#include "queue/engines/torque/tracked_schedule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"
#include "resources/context_rule.hpp"

namespace berth::torque {
namespace {

bool is_running(const Job& job) { return job.started && !job.ended; }

bool same_to_the_schedule(const Job& a, const Job& b) {
  const auto facts = [](const Job& job) {
    return std::tuple(
        std::tie(job.resources, job.owner, job.group, job.account, job.queue, job.user_priority),
        job.started ? Time{} : job.eligible());
  };
  const auto fields = [](const ExecHost& host) { return std::tie(host.name, host.slots, host.contexts); };
  return facts(a) == facts(b) && std::ranges::equal(a.hosts, b.hosts, {}, fields, fields);
}

}  // namespace

TrackedSchedule::TrackedSchedule(const Snapshot& snapshot, SiteSources sources, Time now,
                                 const std::vector<Job>& history)
    : sources_(std::move(sources)),
      rules_(snapshot.rules),
      site_(site_of(snapshot, sources_)),
      names_(site_.cluster),
      schedule_(site_, now, utc_offset(now)) {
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
  return sources.maui.text == sources_.maui.text && sources.match == sources_.match &&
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
  if (const auto most = rules_.shared.most_running)
    pending.site_limits[LimitedResource::jobs] = Limit{*most, *most};
  schedule_.enqueue(pending);
  entered_[job.key] = job;
  if (!job.started) return;
  schedule_.start(job.key, *job.started, host_allocations_of(job, names_));
}

std::vector<Job> TrackedSchedule::ended_jobs(const Snapshot& snapshot, Time now) const {
  std::map<JobKey, const Job*> latest;
  for (const TorqueJob& reported : snapshot.jobs) latest[reported.job.key] = &reported.job;
  std::vector<Job> ended;
  for (const auto& [key, job] : entered_) {
    const Job* const reported = latest[key];
    if (job.started && (reported == nullptr || !is_running(*reported)))
      ended.emplace_back(job).ended =
          std::max(*job.started, reported != nullptr ? reported->ended.value_or(now) : now);
  }
  return ended;
}

void TrackedSchedule::update(const Snapshot& snapshot, Time now,
                             const std::map<JobKey, std::string>& deferred) {
  for (const Job& job : ended_jobs(snapshot, now)) forget(job.key, job.ended.value());
  exclusions_.clear();
  std::map<JobKey, Job> current;
  for (const TorqueJob& reported : snapshot.jobs) {
    const JobKey key = reported.job.key;
    if (reported.job.ended) continue;
    if (is_running(reported.job)) {
      count_contexts(snapshot, current[key] = reported.job);
    } else if (auto reason = reason_to_exclude(snapshot, reported)) {
      exclusions_[key] = *std::move(reason);
    } else if (deferred.contains(key)) {
      exclusions_[key] = {"fault", deferred.at(key)};
    } else {
      current.emplace(key, reported.job);
    }
  }

  std::erase_if(entered_, [&](const auto& entry) {
    const auto& [key, job] = entry;
    const auto successor = current.find(key);
    if (successor != current.end() && same_to_the_schedule(job, successor->second)) return false;
    // A job that is still running is entered again from its start, so it is removed as of that time.
    // Otherwise it would be charged twice.
    schedule_.remove(key, job.started.value_or(now));
    return true;
  });
  for (const auto& [key, job] : current) {
    try {
      if (!entered_.contains(key)) enter(job);
    } catch (const Error& fault) {
      exclusions_[key] = {"never", fmt::format("berth cannot place it: {}", first_line(fault.what()))};
    }
  }
  update_nodes(snapshot);
  schedule_.set_utc_offset(utc_offset(now));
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

void TrackedSchedule::confirm_start(JobKey key, Time now) {
  Job& job = entered_.at(key);
  job.started = now;
  job.hosts = hosts_of(key);
}

void TrackedSchedule::forget(JobKey key, Time now) {
  schedule_.remove(key, now);
  entered_.erase(key);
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
