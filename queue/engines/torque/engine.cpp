#include "queue/engines/torque/engine.hpp"

#include "base/process.hpp"
#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/torque/tracked_schedule.hpp"

namespace berth::torque {
namespace {

// The server still has such a node as up, so only the scheduler's comment tells.
bool waits_for_hung_mom(const Job& job) { return job.comment.find(hung_mom_remark) != std::string::npos; }

class TorqueEngine final : public ClusterEngine {
 public:
  using ClusterEngine::ClusterEngine;

  // For `berth jdl submit`, whose script has all else in it. Through qsub, so that the site's filter runs.
  std::string submit(const JobSpec& spec) override {
    if (spec.lsf) throw unsupported("bsub", "Use qsub.");
    Job job = new_job(0, false, spec, seconds_now());
    apply(spec.attributes, job);
    const TorqueRequest asked = for_torque(parse_resource_list(job.resources));
    std::vector<std::string> command = {site.command("qsub"), "-N", job.name, "-d", spec.directory};
    for (const std::string& resource : asked.resources) command.insert(command.end(), {"-l", resource});
    if (!asked.extensions.empty()) command.insert(command.end(), {"-W", "x=" + asked.extensions});
    if (spec.attributes.queue) command.insert(command.end(), {"-q", job.queue});
    if (!spec.array.empty()) command.insert(command.end(), {"-t", spec.array});
    const CommandResult said = run_to_end({command}, spec.script);
    if (said.exit.failed()) throw Error(trim(said.errors));
    return std::string(trim(said.output));
  }

  // The reason is the scheduler's own. The forecast is made here, without fair share's history.
  Explanation explain(const std::string& id) override {
    Explanation explanation{first_waiting(id)};
    const JobKey key = explanation.job.key;
    const Schedule& schedule = mirror().schedule();
    if (explanation.job.started || !schedule.jobs().contains(key)) return explanation;
    if (waits_for_hung_mom(explanation.job)) {
      explanation.forecast = Forecast{Forecast::Doubt::undisclosed};
      return explanation;
    }
    explanation.forecast = survey().shows_all_jobs ? forecast_start(schedule, key, now_)
                                                   : Forecast{Forecast::Doubt::undisclosed};
    const Reason reason = reason_for_waiting(schedule, key, now_, Detail::full, short_id);
    for (const NodeIndex node : reason.nodes) explanation.nodes.push_back(survey().nodes[node].node.name);
    for (const JobKey other : reason.jobs) explanation.jobs.push_back(mirror().job(other).id);
    return explanation;
  }

  std::vector<NodeStatus> nodes() override {
    std::vector<NodeStatus> all;
    for (const SeenNode& seen : survey().nodes) {
      const Node& node = seen.node;
      const ContextReport contexts = seen.report.value_or(ContextReport{});
      NodeStatus& status = all.emplace_back(NodeStatus{node.name,
                                                       node.cores,
                                                       node.free(),
                                                       node.properties,
                                                       node.memory,
                                                       contexts.installed,
                                                       contexts.usable,
                                                       contexts.free,
                                                       {},
                                                       {seen.offline, seen.note},
                                                       !node.up && !seen.offline});
      for (const auto& [job, slots] : seen.jobs) {
        status.jobs.push_back({job, {slots.begin(), slots.end()}});
        status.free = std::max(Slots{}, status.free - Slots{std::ssize(slots)});
      }
    }
    return all;
  }

  std::vector<QueueStatus> queues() override {
    std::vector<QueueStatus> all;
    for (const auto& [name, queue] : survey().rules.queues)
      all.push_back(queue_status(name, mirror().site().policy));
    return all;
  }

  std::vector<ReservationStatus> reservations() override {
    const Timeline& timeline = mirror().schedule().timeline();
    return reservations_in(timeline, timeline.reservations().size());
  }

  SitePolicy policy() override { return site_of(survey(), sources()).policy.placement; }

  std::vector<Stranded> stranded_by(const MatchPolicy& policy) override {
    StrandedJobs stranded(mirror().site(), policy);
    for (const SeenJob& seen : survey().jobs) stranded.consider(seen.job);
    return stranded.found;
  }

 private:
  std::vector<Job> list(std::optional<JobNumber> number, bool reasons) override {
    std::vector<Job> jobs;
    if (number && !reasons) {
      try {
        for (const Status& status : Client(site).jobs(std::to_string(*number)))
          jobs.push_back(read_job(status).value().job);
        return jobs;
      } catch (const Refused&) {
        // It may be an array.
      }
    }
    survey_.reset();
    mirror_.reset();
    const Schedule& schedule = mirror().schedule();
    BriefReasons brief(schedule, now_);
    for (const SeenJob& seen : survey().jobs) {
      const auto entry = schedule.jobs().find(seen.job.key);
      Job& job = jobs.emplace_back(seen.job);
      if (entry != schedule.jobs().end()) job.hosts = mirror().job(job.key).hosts;
      if (!reasons || job.started || job.ended) continue;
      const Reason reason = entry == schedule.jobs().end() ? *mirror().exclusion(job.key) : brief.of(job.key);
      job.binding_rule = waits_for_hung_mom(job) ? "offline" : reason.rule;
      if (job.comment.empty()) job.comment = reason.text;
      if (entry != schedule.jobs().end())
        job.priority = schedule.priority_of(entry->second.profile, entry->second.turn, now_);
    }
    return jobs;
  }

  const Survey& survey() {
    if (!survey_) survey_ = take_survey(Client(site));
    return *survey_;
  }

  Mirror& mirror() {
    if (mirror_) return *mirror_;
    now_ = seconds_now();
    mirror_.emplace(survey(), sources(), now_).follow(survey(), now_);
    mirror_->schedule().advance(now_);
    return *mirror_;
  }

  std::optional<Survey> survey_;
  std::optional<Mirror> mirror_;
  Time now_;
};

}  // namespace

std::unique_ptr<Engine> open_engine(const SiteFile& site) { return std::make_unique<TorqueEngine>(site); }

}  // namespace berth::torque
