#include "queue/engines/torque/engine.hpp"

#include "base/process.hpp"
#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/torque/submission.hpp"
#include "queue/engines/torque/tracked_schedule.hpp"

namespace berth::torque {
namespace {

// The server still has a node with a hung mom as up, so only the scheduler's comment on the job shows it.
bool waits_for_hung_mom(const Job& job) { return job.comment.find(hung_mom_remark) != std::string::npos; }

class TorqueEngine final : public ClusterEngine {
 public:
  using ClusterEngine::ClusterEngine;

  std::string submit(const JobSpec& spec) override { return submit_job(site, spec); }

  // The reason is the comment that `berth sched` has written. The estimate is made here, and so lacks the
  // history of fair share.
  Explanation explain(const std::string& id) override {
    Explanation explanation{first_waiting(id)};
    const JobKey key = explanation.job.key;
    const Schedule& schedule = tracked().schedule();
    if (explanation.job.started || !schedule.jobs().contains(key)) return explanation;
    if (waits_for_hung_mom(explanation.job)) {
      explanation.estimate = StartEstimate{StartEstimate::Uncertainty::undisclosed};
      return explanation;
    }
    explanation.estimate = snapshot().shows_all_jobs ? estimate_start(schedule, key, now_)
                                                     : StartEstimate{StartEstimate::Uncertainty::undisclosed};
    const Reason reason = reason_for_waiting(schedule, key, now_, Detail::full, short_id);
    for (const NodeIndex node : reason.nodes) explanation.nodes.push_back(snapshot().nodes[node].node.name);
    for (const JobKey other : reason.jobs) explanation.jobs.push_back(tracked().job(other).id);
    return explanation;
  }

  std::vector<NodeStatus> nodes() override {
    std::vector<NodeStatus> all;
    for (const TorqueNode& reported : snapshot().nodes) {
      const Node& node = reported.node;
      const ContextReport contexts = reported.report.value_or(ContextReport{});
      NodeStatus& status = all.emplace_back(NodeStatus{node.name,
                                                       node.cores,
                                                       node.free(),
                                                       node.properties,
                                                       node.memory,
                                                       contexts.installed,
                                                       contexts.usable,
                                                       contexts.free,
                                                       {},
                                                       {reported.offline, reported.note},
                                                       !node.up && !reported.offline,
                                                       node.consumables});
      for (const auto& [job, slots] : reported.jobs) {
        status.jobs.push_back({job, {slots.begin(), slots.end()}});
        status.free = std::max(Slots{}, status.free - Slots{std::ssize(slots)});
      }
    }
    return all;
  }

  std::vector<QueueStatus> queues() override {
    std::vector<QueueStatus> all;
    for (const auto& [name, queue] : snapshot().rules.queues)
      all.push_back(queue_status(name, tracked().site().policy));
    return all;
  }

  std::vector<ReservationStatus> reservations() override {
    const Timeline& timeline = tracked().schedule().timeline();
    return reservations_in(timeline, timeline.reservations().size());
  }

  PlacementPolicy policy() override { return site_of(snapshot(), sources()).policy.placement; }

  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& policy) override {
    ImpossibleJobFinder impossible(tracked().site(), policy);
    for (const TorqueJob& reported : snapshot().jobs) impossible.consider(reported.job);
    return impossible.found;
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
        // The number may be that of an array, which the full listing below covers.
      }
    }
    snapshot_.reset();
    tracked_.reset();
    const Schedule& schedule = tracked().schedule();
    BriefReasons brief(schedule, now_);
    for (const TorqueJob& reported : snapshot().jobs) {
      const auto entry = schedule.jobs().find(reported.job.key);
      Job& job = jobs.emplace_back(reported.job);
      if (entry != schedule.jobs().end()) job.hosts = tracked().job(job.key).hosts;
      if (!reasons || job.started || job.ended) continue;
      const Reason reason =
          entry == schedule.jobs().end() ? *tracked().exclusion(job.key) : brief.of(job.key);
      job.binding_rule = waits_for_hung_mom(job) ? "offline" : reason.rule;
      if (job.comment.empty()) job.comment = reason.text;
      if (entry != schedule.jobs().end())
        job.priority = schedule.priority_of(entry->second.equivalence_key, entry->second.position, now_);
    }
    return jobs;
  }

  const Snapshot& snapshot() {
    if (!snapshot_) snapshot_ = take_snapshot(Client(site));
    return *snapshot_;
  }

  TrackedSchedule& tracked() {
    if (tracked_) return *tracked_;
    now_ = seconds_now();
    tracked_.emplace(snapshot(), sources(), now_).update(snapshot(), now_);
    tracked_->schedule().advance(now_);
    return *tracked_;
  }

  std::optional<Snapshot> snapshot_;
  std::optional<TrackedSchedule> tracked_;
  Time now_;
};

}  // namespace

std::unique_ptr<Engine> open_engine(const SiteFile& site) { return std::make_unique<TorqueEngine>(site); }

}  // namespace berth::torque
