#include "queue/sched/deferrals.hpp"

#include <fmt/format.h>

#include <utility>

namespace berth::torque {

void Setbacks::add(const Job& job, const std::string& cause, Time now) {
  constexpr Seconds longest_rest = std::chrono::minutes(10);
  Setback& setback = setbacks_[job.key];
  setback.rest = std::min(longest_rest, 2 * setback.rest);
  setback.until = now + setback.rest;
  setback.cause = cause;
  log_line(fmt::format("Job {}: {}", job.id, cause));
}

void Setbacks::follow(const Survey& survey, Time now) {
  std::map<JobKey, Setback> lasting;
  for (const SeenJob& seen : survey.jobs) {
    const Job& job = seen.job;
    if (job.ended) continue;
    // The server counts some of the starts that it refuses.
    if (job.state == JobState::queued && seen.starts > 0 &&
        std::exchange(setbacks_[job.key].starts, seen.starts) < seen.starts &&
        setbacks_[job.key].until <= now) {
      add(job,
          seen.was_requeued_by_prologue
              ? "A node sent it back to the queue. If contexts were short, that node's hooks.log says so."
              : "It is back in the queue after a start.",
          now);
    }
    lasting.insert(setbacks_.extract(job.key));
  }
  setbacks_ = std::move(lasting);
}

std::map<JobKey, std::string> Setbacks::reasons(Time now) const {
  std::map<JobKey, std::string> resting;
  for (const auto& [key, setback] : setbacks_) {
    if (setback.until > now)
      resting[key] = fmt::format("{} The next try is on {}.", setback.cause, date_text(setback.until));
  }
  return resting;
}

Time Setbacks::next_end(Time now) const {
  Time first = forever;
  for (const auto& [key, setback] : setbacks_) {
    if (setback.until > now) first = std::min(first, setback.until);
  }
  return first;
}

}  // namespace berth::torque
