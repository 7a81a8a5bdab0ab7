#include "queue/sched/job_stops.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "queue/sched/connection_probes.hpp"

namespace berth::torque {
namespace {

JobCall call_for(const std::string& job, std::optional<JobAction> action, const std::string& comment) {
  JobCall call{job, {{"comment", printable(comment)}}};
  if (action == JobAction::requeue) {
    call.kind = JobCall::Kind::requeue;
  } else if (action == JobAction::cancel) {
    call.kind = JobCall::Kind::cancel;
  } else {
    call.kind = JobCall::Kind::signal;
    call.argument = action ? "suspend" : "resume";
  }
  return call;
}

}  // namespace

void JobStops::stop(const Job& job, JobAction action, const std::string& why, bool preempted) {
  const Time now = seconds_now();
  // The suspension is saved first, so that a scheduler which restarts still resumes the job.
  if (action == JobAction::suspend && preempted) {
    suspensions_[job.key].since = now;
    handlers_.save();
  }
  pending_.emplace(job.key, Call{job, action, why, now});
}

void JobStops::resume(const Job& job) {
  pending_.emplace(job.key, Call{job, std::nullopt, "Resumed after preemption.", seconds_now()});
}

void JobStops::send_ready() {
  for (auto& [key, call] : pending_) {
    if (call.is_sent || calls_.is_full() || calls_.has_call_for(call.job.id)) continue;
    call.is_sent = true;
    const auto overdue = [id = call.job.id] {
      log_line(fmt::format("The call to stop or resume job {} has had no answer for {} s.", id,
                           answer_timeout.count()));
    };
    calls_.make(call_for(call.job.id, call.action, call.comment),
                {[this, job = key](const CallResult& result) { finish(job, result); }, overdue});
  }
}

void JobStops::finish(JobKey key, const CallResult& result) {
  const Call call = std::move(pending_.extract(pending_.lower_bound(key)).mapped());
  const bool succeeded = result.kind == CallResult::Kind::done;
  log_line(succeeded ? fmt::format("Job {}: {}", call.job.id, call.comment)
                     : fmt::format("Job {} could not be {}: {}", call.job.id,
                                   call.action ? "stopped" : "resumed", result.text));
  if (succeeded && !call.action && !pending_.contains(key)) end_suspension(key, call.decided);
  handlers_.finished(call.job, call.action, succeeded);
}

void JobStops::end_suspension(JobKey key, Time time) {
  Suspension& suspension = suspensions_[key];
  suspension.earlier += time - std::exchange(suspension.since, std::nullopt).value_or(time);
  reporting_faults("berth", handlers_.save);
}

void JobStops::update(const Snapshot& snapshot, Time now) {
  if (suspensions_.empty()) return;
  std::set<JobKey> running;
  for (const TorqueJob& reported : snapshot.jobs) {
    const Job& job = reported.job;
    const auto suspension = suspensions_.find(job.key);
    if (suspension == suspensions_.end() || !job.started || job.ended) continue;
    running.insert(job.key);
    // An administrator has resumed it, or the call to suspend it has failed.
    if (suspension->second.since && !job.suspended && !pending_.contains(job.key))
      end_suspension(job.key, now);
  }
  if (std::erase_if(suspensions_, [&](const auto& each) { return !running.contains(each.first); }) > 0)
    reporting_faults("berth", handlers_.save);
}

void JobStops::amend(Snapshot& snapshot) const {
  if (pending_.empty()) return;
  for (TorqueJob& reported : snapshot.jobs) {
    Job& job = reported.job;
    const auto call = pending_.lower_bound(job.key);
    if (call == pending_.end() || call->first != job.key || call->second.action || !job.preempted_at)
      continue;
    job.time_suspended += call->second.decided - *std::exchange(job.preempted_at, std::nullopt);
  }
}

}  // namespace berth::torque
