#include "queue/engines/torque/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/engines/torque/scheduler_link.hpp"
#include "queue/engines/torque/submission.hpp"
#include "queue/engines/torque/tracked_schedule.hpp"

namespace berth::torque {
namespace {

// The server's snapshot, with the schedule that `berth sched` has for it.
struct SchedulerView {
  Snapshot snapshot;
  SiteSources sources;
  Time now;
  std::optional<TrackedSchedule> tracked;
  // Why the scheduler's state is not in it. This is empty if it is.
  std::string why_alone;
};

// Returns why the state cannot be had, if so.
std::string fetch_state_into(std::optional<SchedulerState>& state, const Snapshot& snapshot) {
  const auto contact = parse_contact(snapshot.scheduler_contact);
  if (!contact) return "`berth sched` has not run on this server";
  try {
    state = fetch_state(*contact);
    return {};
  } catch (const std::exception& fault) {
    return fmt::format("`berth sched` does not answer ({})", first_line(fault.what()));
  }
}

SchedulerView take_view(const SiteFile& site) {
  SchedulerView view{take_snapshot(Client(site))};
  std::optional<SchedulerState> state;
  view.why_alone = fetch_state_into(state, view.snapshot);
  view.now = seconds_now();
  if (state) {
    view.sources = {.maui = {"maui.cfg", state->config}, .match = state->match};
    apply(state->steering, view.snapshot);
    for (TorqueNode& reported : view.snapshot.nodes) {
      reported.is_hung = std::ranges::count(state->hung_nodes, reported.node.name) > 0;
      reported.node.up = reported.node.up && !reported.is_hung;
    }
  } else {
    try {
      view.sources = sources_of(site);
    } catch (const Error& fault) {
      throw Error(fmt::format("{}, and {}", view.why_alone, first_line(fault.what())),
                  "Ask the site's administrator to start it.");
    }
  }
  TrackedSchedule& tracked = view.tracked.emplace(view.snapshot, view.sources, view.now);
  tracked.update(view.snapshot, view.now, state ? state->deferred : std::map<JobKey, std::string>{});
  if (state) tracked.adopt(*state, view.now);
  tracked.schedule().advance(view.now);
  return view;
}

class TorqueEngine final : public ClusterEngine, public SchedulingEngine {
 public:
  using ClusterEngine::ClusterEngine;

  std::string submit(const JobSpec& spec) override { return submit_job(site, spec); }

  Explanation explain(const std::string& id) override {
    Explanation explanation{first_waiting(id)};
    const JobKey key = explanation.job.key;
    if (explanation.job.started || !schedule().jobs().contains(key)) return explanation;
    const Reason reason = reason_for_waiting(schedule(), key, view().now, Detail::full, short_id);
    const bool waits_for_hung_mom = explanation.job.comment.find(hung_mom_remark) != std::string::npos;
    explanation.estimate = snapshot().shows_all_jobs && !waits_for_hung_mom
                               ? estimate_start(schedule(), key, view().now)
                               : StartEstimate{StartEstimate::Uncertainty::undisclosed};
    if (knows_all() && !waits_for_hung_mom) explanation.job.comment = reason.text;
    for (const NodeIndex node : reason.nodes) explanation.nodes.push_back(snapshot().nodes[node].node.name);
    for (const JobKey other : reason.jobs) explanation.jobs.push_back(tracked().job(other).id);
    return explanation;
  }

  std::vector<NodeStatus> nodes() override {
    std::vector<NodeStatus> all;
    const Timeline& timeline = schedule().timeline();
    for (const TorqueNode& reported : snapshot().nodes) {
      const NodeIndex index = all.size();
      const Node& node = timeline.cluster()[index];
      const ContextReport contexts = reported.report.value_or(ContextReport{});
      NodeStatus& status = all.emplace_back(NodeStatus{.name = node.name,
                                                       .cores = node.cores,
                                                       .free = reported.node.free(),
                                                       .properties = node.properties,
                                                       .memory = node.memory,
                                                       .contexts = contexts.installed,
                                                       .usable_contexts = contexts.usable,
                                                       .free_contexts = contexts.free,
                                                       .mark = {reported.offline, reported.note},
                                                       .down = !node.up && !reported.offline,
                                                       .consumables = node.consumables,
                                                       .traits = node.traits,
                                                       .load_average = reported.measurement.load_average,
                                                       .overload = node.overload});
      for (const auto& [job, slots] : reported.jobs) {
        status.jobs.push_back({job, {slots.begin(), slots.end()}});
        status.free = std::max(Slots{}, status.free - Slots{std::ssize(slots)});
      }
      for (const Timeline::AllocationOnNode& on_node : timeline.allocations_on(index)) {
        if (on_node.running) status.consumables_in_use.add(on_node.host.consumables);
      }
    }
    return all;
  }

  std::vector<QueueStatus> queues() override {
    std::vector<QueueStatus> all;
    for (const auto& [name, queue] : snapshot().rules.queues) {
      all.push_back(queue_status(name, tracked().site().policy));
      all.back().is_started = queue.started;
    }
    return all;
  }

  std::vector<ReservationStatus> reservations() override {
    const Timeline& timeline = scheduler_schedule().timeline();
    return reservations_in(timeline, timeline.reservations().size() - snapshot().reservations.size());
  }

  SiteSources sources() override { return view().sources; }
  PlacementPolicy policy() override { return site_of(snapshot(), sources_for_policy()).policy.placement; }

  std::vector<ImpossibleJob> impossible_under(const MatchPolicy& policy) override {
    ImpossibleJobFinder impossible(tracked().site(), policy);
    for (const TorqueJob& reported : snapshot().jobs) impossible.consider(reported.job);
    return impossible.found;
  }

  PriorityReport priorities() override { return priority_report(scheduler_schedule(), view().now); }
  FairShareReport fair_share() override { return fair_share_report(scheduler_schedule(), view().now); }
  std::vector<BackfillWindow> backfill_windows(const BackfillQuery& query) override {
    return berth::backfill_windows(scheduler_schedule(), query, view().now);
  }

  ReservationStatus reserve(const ReservationRules& rules) override {
    const auto name = send_command(site, "reserve", rules).get<std::string>();
    view_.reset();
    for (const ReservationStatus& each : reservations()) {
      if (each.rules.name == name) return each;
    }
    throw Error(fmt::format("the reservation {} has been made, but cannot be shown.", name));
  }

  void unreserve(const std::string& name) override { send_command(site, "unreserve", name); }

  void set_system_priority(const std::string& id, const SystemPriority& priority) override {
    send_command(site, "set_system_priority", {{"job", key_of(id)}, {"priority", priority}});
  }

  void run(const std::string& id, const std::vector<std::string>& hosts) override {
    send_command(site, "run", {{"job", key_of(id)}, {"hosts", hosts}});
  }

 private:
  // The scheduler looks the job up, since a manager in ADMIN1 may not be allowed to see it on the server.
  static JobKey key_of(const std::string& id) {
    const auto parsed = parse_job_id(id);
    if (!parsed) throw PbsError(PbsCode::unknown_job, "Unknown Job Id " + quote(id));
    return parsed->key;
  }

  std::vector<Job> list(std::optional<JobNumber> number, bool reasons) override {
    std::vector<Job> jobs;
    if (number && !reasons) {
      const Client client(site);
      try {
        // The server knows a job only by its whole id.
        for (const Status& status : client.jobs(fmt::format("{}.{}", *number, client.server().name)))
          jobs.push_back(read_job(status).value().job);
        return jobs;
      } catch (const Refused&) {
        // The number may be that of an array, which only a listing of all jobs covers.
        for (const TorqueJob& reported : take_snapshot(client).jobs) jobs.push_back(reported.job);
        return jobs;
      }
    }
    view_.reset();
    BriefReasons brief(reasons ? scheduler_schedule() : schedule(), view().now);
    for (const TorqueJob& reported : snapshot().jobs) {
      Job& job = jobs.emplace_back(reported.job);
      if (schedule().jobs().contains(job.key)) job.hosts = tracked().job(job.key).hosts;
      if (reasons && !job.started && !job.ended) add_reason(job, brief);
    }
    return jobs;
  }

  // A user who may not see all jobs gets the reason that the scheduler has last written into the comment.
  void add_reason(Job& job, BriefReasons& brief) {
    const bool is_entered = schedule().jobs().contains(job.key);
    job.binding_rule = (is_entered ? brief.of(job.key) : *tracked().exclusion(job.key)).rule;
    if (knows_all() || job.comment.empty()) job.comment = tracked().waiting_reason(job.key, brief);
    if (!is_entered) return;
    job.priority = schedule().priority_of(job.key, view().now);
    job.reservation = reservation_of(schedule(), job.key, view().now);
  }

  // `berth policy` changes the site file, which the scheduler reads only in its next cycle.
  SiteSources sources_for_policy() {
    SiteSources current = sources();
    if (!site.policy.empty()) current.match = parse_match_policy(site.policy);
    return current;
  }

  SchedulerView& view() {
    if (!view_) view_ = take_view(site);
    return *view_;
  }
  const Snapshot& snapshot() { return view().snapshot; }
  const TrackedSchedule& tracked() { return view().tracked.value(); }
  const Schedule& schedule() { return tracked().schedule(); }
  bool knows_all() { return view().why_alone.empty() && snapshot().shows_all_jobs; }

  // For an answer that would be wrong without the scheduler's state. The user is told if it is missing.
  const Schedule& scheduler_schedule() {
    if (!view().why_alone.empty() && !std::exchange(has_warned_, true))
      report("berth", view().why_alone + ", so this leaves out fair share's history, setres and setspri.");
    return schedule();
  }

  std::optional<SchedulerView> view_;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<SchedulingEngine> open_engine(const SiteFile& site) {
  return std::make_unique<TorqueEngine>(site);
}

}  // namespace berth::torque
