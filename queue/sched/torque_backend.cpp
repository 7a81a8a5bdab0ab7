#include "queue/sched/torque_backend.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/cycle.hpp"

namespace berth::torque {

TorqueBackend::TorqueBackend(EventLoop& loop, const std::string& torque_prefix, ScheduleLoader& loader,
                             Steering& steering, Handlers handlers)
    : loader_(loader),
      steering_(steering),
      handlers_(std::move(handlers)),
      calls_(loop, torque_prefix, [this] { make_calls(); }),
      starts_(loop, calls_,
              {.finished = std::bind_front(&TorqueBackend::start_finished, this),
               .withdrawn = std::bind_front(&TorqueBackend::undo_start, this),
               .nodes_changed = handlers_.request_cycle}),
      stops_(calls_, steering.suspensions,
             {.finished = std::bind_front(&TorqueBackend::stop_finished, this),
              .save = handlers_.save_steering}) {}

void TorqueBackend::amend(Snapshot& snapshot, Time now) {
  starts_.amend(snapshot);
  stops_.update(snapshot, now);
  apply(steering_, snapshot);
  stops_.amend(snapshot);
}

Time TorqueBackend::run_cycle(const Snapshot& snapshot, Time now) {
  deferrals_.update(snapshot, now);
  tracked().update(snapshot, now, deferrals_.reasons(now));
  measure_nodes(snapshot, now);
  enforce_usage_rules(snapshot, now);
  const Time next_signal = signals_.send_due(snapshot, now);
  if (snapshot.scheduling) berth::run_cycle(tracked().schedule(), now, *this);
  const bool all_commented = comments_.renew(tracked(), snapshot, now);
  make_calls();
  return all_commented
             ? std::min({deferrals_.next_end(now), tracked().schedule().next_event(now), next_signal})
             : now;
}

void TorqueBackend::measure_nodes(const Snapshot& snapshot, Time now) {
  if (!needs_measurements(tracked().site())) return;
  for (NodeIndex node = 0; node < snapshot.nodes.size(); ++node)
    loads_.update(tracked().schedule(), node, snapshot.nodes[node].measurement, now);
}

void TorqueBackend::enforce_usage_rules(const Snapshot& snapshot, Time now) {
  const Schedule& schedule = tracked().schedule();
  if (!has_usage_rules(schedule.policy())) return;
  enforcer_.prune(schedule);
  for (const TorqueJob& reported : snapshot.jobs) {
    const Job& job = reported.job;
    if (job.state != JobState::running || !schedule.jobs().contains(job.key)) continue;
    if (const auto violation =
            enforcer_.check(schedule, pending_job_of(job, schedule.policy()), measured_use_of(job), now))
      stops_.stop(job, violation->action, stop_comment(violation->action, "because " + violation->why),
                  false);
  }
}

void TorqueBackend::force_start(JobKey job, const std::vector<std::string>& hosts, Time now) {
  if (const Reason* const reason = tracked().exclusion(job))
    throw Error(fmt::format("job {} cannot start.", short_id(job)), reason->text);
  Schedule& schedule = tracked().schedule();
  if (const auto entry = schedule.jobs().find(job);
      entry == schedule.jobs().end() || entry->second.state == Schedule::State::running)
    throw Error(fmt::format("job {} does not wait.", short_id(job)));
  start_now(schedule, job, tracked().job(job).id, hosts, now);
  start(job);
  make_calls();
}

void TorqueBackend::start(JobKey job) {
  tracked().confirm_start(job);
  const Job& started = tracked().job(job);
  starts_.add(started, {started.id, start_attributes(tracked().schedule(), job), JobCall::Kind::start,
                        location_of(started.hosts)});
}

void TorqueBackend::preempt(JobKey job, JobAction action, JobKey preemptor) {
  // The server cannot stop a job that it has not started yet. Without that start, the next cycle finds the
  // room free.
  if (starts_.withdraw(job)) return;
  if (action == JobAction::requeue) deferrals_.excuse(job);
  stops_.stop(tracked().job(job), action, stop_comment(action, "to make room for job " + short_id(preemptor)),
              true);
}

void TorqueBackend::resume(JobKey job) { stops_.resume(tracked().job(job)); }

void TorqueBackend::make_calls() {
  starts_.send_ready();
  stops_.send_ready();
  comments_.send_next();
}

void TorqueBackend::start_finished(const Job& job, const CallResult& result) {
  handlers_.job_changed(job.id);
  const std::string location = location_of(job.hosts);
  if (result.kind == CallResult::Kind::done) {
    // The next cycle learns from the server when the job's signal is due.
    if (parse_resource_list(job.resources).signal) handlers_.request_cycle();
    return log_line(fmt::format("Started job {} on {}.", job.id, location));
  }
  if (result.kind == CallResult::Kind::failed) {
    // The next snapshot shows whether the job has started all the same.
    deferrals_.add(job, fmt::format("Its start on {} failed: {}", location, first_line(result.text)),
                   seconds_now());
  } else if (result.code == unknown_job || result.code == wrong_state) {
    log_line(fmt::format("Job {} was deleted or changed before it could start.", job.id));
  } else {
    deferrals_.add(job, fmt::format("The server refused to start it on {}: {}.", location, result.text),
                   seconds_now());
  }
  undo_start(job);
}

void TorqueBackend::stop_finished(const Job& job, std::optional<JobAction> action, bool succeeded) {
  handlers_.job_changed(job.id);
  if (succeeded) return handlers_.request_cycle();
  // Whichever cycle comes next tries again, or looks for another victim.
  enforcer_.forget(job.key);
  if (action) {
    tracked().schedule().spare(job.key);
  } else {
    tracked().withdraw(job.key);
  }
}

// The job is charged nothing, and its slots are offered to other jobs.
void TorqueBackend::undo_start(const Job& job) {
  tracked().withdraw(job.key);
  handlers_.request_cycle();
}

}  // namespace berth::torque
