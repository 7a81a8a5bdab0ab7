#include "queue/sched/deferrals.hpp"

#include <fmt/format.h>

#include <utility>

namespace berth::torque {

void Deferrals::add(const Job& job, const std::string& cause, Time now) {
  constexpr Seconds longest_delay = std::chrono::minutes(10);
  Deferral& deferral = deferrals_[job.key];
  deferral.delay = std::min(longest_delay, 2 * deferral.delay);
  deferral.until = now + deferral.delay;
  deferral.cause = cause;
  log_line(fmt::format("Job {}: {}", job.id, cause));
}

void Deferrals::update(const Snapshot& snapshot, Time now) {
  std::map<JobKey, Deferral> kept;
  for (const TorqueJob& reported : snapshot.jobs) {
    const Job& job = reported.job;
    if (job.ended) continue;
    // A rise in start_count means that the job has come back. But the server also counts some starts that it
    // refuses, so a job that is deferred already is not deferred again.
    if (job.state == JobState::queued && reported.starts > 0 &&
        std::exchange(deferrals_[job.key].starts, reported.starts) < reported.starts &&
        deferrals_[job.key].until <= now && !std::exchange(deferrals_[job.key].is_excused, false)) {
      add(job,
          reported.was_requeued_by_prologue
              ? "A node sent it back to the queue. If contexts were short, that node's hooks.log says so."
              : "It is back in the queue after a start.",
          now);
    }
    kept.insert(deferrals_.extract(job.key));
  }
  deferrals_ = std::move(kept);
}

std::map<JobKey, std::string> Deferrals::reasons(Time now) const {
  std::map<JobKey, std::string> deferred;
  for (const auto& [key, deferral] : deferrals_) {
    if (deferral.until > now)
      deferred[key] = fmt::format("{} The next try is on {}.", deferral.cause, date_text(deferral.until));
  }
  return deferred;
}

Time Deferrals::next_end(Time now) const {
  Time first = forever;
  for (const auto& [key, deferral] : deferrals_) {
    if (deferral.until > now) first = std::min(first, deferral.until);
  }
  return first;
}

}  // namespace berth::torque
