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
    return std::tuple(std::tie(job.resources, job.owner, job.group, job.account, job.queue, job.boost),
                      job.started ? Time{} : job.eligible());
  };
  const auto share = [](const HostShare& host) { return std::tie(host.name, host.slots, host.contexts); };
  return facts(a) == facts(b) && std::ranges::equal(a.hosts, b.hosts, {}, share, share);
}

}  // namespace

Mirror::Mirror(const Survey& survey, SiteSources sources, Time now, const std::vector<Job>& history)
    : sources_(std::move(sources)),
      rules_(survey.rules),
      site_(site_of(survey, sources_)),
      names_(site_.cluster),
      schedule_(site_, now, utc_offset(now)) {
  for (const SeenNode& seen : survey.nodes) nodes_.push_back(seen.node);
  for (const Job& job : history) {
    schedule_.enqueue(applicant_of(job, site_.policy));
    schedule_.start(job.key, job.started.value(), {});
    schedule_.remove(job.key, job.ended.value());
  }
}

bool Mirror::suits(const Survey& survey, const SiteSources& sources) const {
  const auto make = [](const Node& node) {
    return std::tie(node.name, node.cores, node.properties, node.memory);
  };
  return sources.maui.text == sources_.maui.text && sources.match == sources_.match &&
         survey.rules == rules_ &&
         std::ranges::equal(
             survey.nodes, nodes_, {}, [&](const SeenNode& seen) { return make(seen.node); }, make);
}

std::optional<Reason> Mirror::reason_to_exclude(const Survey& survey, const SeenJob& seen) const {
  const Job& job = seen.job;
  if (job.state == JobState::held)
    return Reason{"hold", "It has a hold, a dependency or an array's slot limit."};
  if (job.state != JobState::queued)
    return Reason{"start_time", "The server is keeping it for its start time or its files."};
  if (!seen.obstacle.empty()) return Reason{"never", "berth cannot place it: " + seen.obstacle};
  if (const auto queue = rules_.queues.find(job.queue);
      queue != rules_.queues.end() && !queue->second.started)
    return Reason{"hold", fmt::format("The queue {} is stopped. qstart starts it.", job.queue)};
  if (!survey.scheduling) return Reason{"hold", "Scheduling is turned off on the server."};
  return std::nullopt;
}

// A node reports a grant up to 45 s late. Until then the cycle's own count stands, or else the same rule's
// guess.
void Mirror::count_contexts(const Survey& survey, Job& job) const {
  const auto known = entered_.find(job.key);
  std::map<std::string_view, Contexts> counted;
  if (known != entered_.end()) {
    for (const HostShare& host : known->second.hosts) counted[host.name] = host.contexts;
  }
  for (HostShare& host : job.hosts) {
    const auto index = names_.find(host.name);
    if (!index || !survey.nodes[*index].node.fabric) continue;
    const Node& node = survey.nodes[*index].node;
    const auto& report = survey.nodes[*index].report;
    if (const auto grant = report->grants.find(short_id(job.key)); grant != report->grants.end()) {
      host.contexts = grant->second;
    } else if (counted.contains(host.name)) {
      host.contexts = counted[host.name];
    } else {
      host.contexts =
          contexts_due({host.slots, false, job.hosts.size() > 1},
                       {report->ranks_per_context, report->usable, report->usable, node.cores, node.cores});
    }
  }
}

void Mirror::enter(const Job& job) {
  Applicant applicant = applicant_of(job, site_.policy);
  // The server lets in any QOS.
  if (!job.started)
    with_defaults({{job.owner, job.group, job.account, job.queue, ""}}, applicant.request.qos, site_.policy);
  if (const auto most = rules_.shared.most_running)
    applicant.site_limits[Counted::jobs] = Limit{*most, *most};
  schedule_.enqueue(applicant);
  entered_[job.key] = job;
  if (!job.started) return;
  schedule_.start(job.key, *job.started, allotments_of(job, names_));
}

std::vector<Job> Mirror::ended_jobs(const Survey& survey, Time now) const {
  std::map<JobKey, const Job*> latest;
  for (const SeenJob& seen : survey.jobs) latest[seen.job.key] = &seen.job;
  std::vector<Job> ended;
  for (const auto& [key, job] : entered_) {
    const Job* const seen = latest[key];
    if (job.started && (seen == nullptr || !is_running(*seen)))
      ended.emplace_back(job).ended =
          std::max(*job.started, seen != nullptr ? seen->ended.value_or(now) : now);
  }
  return ended;
}

void Mirror::follow(const Survey& survey, Time now, const std::map<JobKey, std::string>& kept_back) {
  for (const Job& job : ended_jobs(survey, now)) forget(job.key, job.ended.value());
  exclusions_.clear();
  std::map<JobKey, Job> current;
  for (const SeenJob& seen : survey.jobs) {
    const JobKey key = seen.job.key;
    if (seen.job.ended) continue;
    if (is_running(seen.job)) {
      count_contexts(survey, current[key] = seen.job);
    } else if (auto reason = reason_to_exclude(survey, seen)) {
      exclusions_[key] = *std::move(reason);
    } else if (kept_back.contains(key)) {
      exclusions_[key] = {"fault", kept_back.at(key)};
    } else {
      current.emplace(key, seen.job);
    }
  }

  std::erase_if(entered_, [&](const auto& entry) {
    const auto& [key, job] = entry;
    const auto successor = current.find(key);
    if (successor != current.end() && same_to_the_schedule(job, successor->second)) return false;
    // One that runs on is entered again from its start, and must not be charged twice.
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
  follow_nodes(survey);
  schedule_.set_utc_offset(utc_offset(now));
}

void Mirror::follow_nodes(const Survey& survey) {
  hung_nodes_.clear();
  for (NodeIndex index = 0; index < survey.nodes.size(); ++index) {
    const SeenNode& seen = survey.nodes[index];
    if (seen.is_hung) hung_nodes_.push_back(seen.node.name);
    Load load{.contexts = seen.report ? seen.report->held_outside() : Contexts{}};
    for (const auto& [id, slots] : seen.jobs) {
      const auto parsed = parse_job_id(id);
      const auto job = parsed ? entered_.find(parsed->key) : entered_.end();
      if (job == entered_.end() || !job->second.started || job->second.id != id)
        load.slots += Slots{std::ssize(slots)};
    }
    Node node = schedule_.timeline().cluster()[index];
    const auto state = std::tie(seen.node.up, seen.node.fabric, load);
    if (std::tie(node.up, node.fabric, node.load) == state) continue;
    std::tie(node.up, node.fabric, node.load) = state;
    schedule_.update(index, node);
  }
}

std::vector<HostShare> Mirror::hosts_of(JobKey key) const {
  std::vector<HostShare> hosts;
  for (const Allotment& host : schedule_.stay_of(key).hosts)
    hosts.push_back({site_.cluster[host.node].name, host.slots, host.contexts});
  return hosts;
}

void Mirror::confirm_start(JobKey key, Time now) {
  Job& job = entered_.at(key);
  job.started = now;
  job.hosts = hosts_of(key);
}

void Mirror::forget(JobKey key, Time now) {
  schedule_.remove(key, now);
  entered_.erase(key);
}

std::string Mirror::waiting_reason(JobKey key, BriefReasons& reasons) const {
  if (const Reason* const reason = exclusion(key)) return printable(reason->text);
  const auto entry = schedule_.jobs().find(key);
  if (entry == schedule_.jobs().end() || entry->second.stage == Schedule::Stage::running) return {};
  const Reason reason = reasons.of(key);
  if (reason.rule != "offline" || hung_nodes_.empty()) return printable(reason.text);
  return printable(fmt::format("{} {} {}.", reason.text, hung_mom_remark, listed(hung_nodes_)));
}

const Reason* Mirror::exclusion(JobKey key) const {
  const auto found = exclusions_.find(key);
  return found != exclusions_.end() ? &found->second : nullptr;
}

}  // namespace berth::torque
