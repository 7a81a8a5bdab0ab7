#include "queue/sched/job_comments.hpp"

#include <chrono>
#include <memory>

#include "queue/sched/connection_probes.hpp"

namespace berth::torque {

bool JobComments::renew(const TrackedSchedule& tracked, const Snapshot& snapshot, Time now) {
  const auto deadline = std::chrono::steady_clock::now() + Seconds(2);
  BriefReasons reasons(tracked.schedule(), now);
  unsent_.clear();
  // Jobs that have no comment yet come first, or the end of a long queue might never get one.
  for (const bool has_one : {false, true}) {
    for (const TorqueJob& reported : snapshot.jobs) {
      const Job& job = reported.job;
      if (job.comment.empty() == has_one) continue;
      const std::string reason = tracked.waiting_reason(job.key, reasons);
      if (!is_worth_writing(reason, job.comment, now - reported.modified)) continue;
      if (std::chrono::steady_clock::now() > deadline) return false;
      unsent_.push_back({job.id, {{"comment", reason}}});
    }
  }
  return true;
}

void JobComments::send_next() {
  while (!unsent_.empty() && calls_.has_call_for(unsent_.front().job) && !is_sending_) unsent_.pop_front();
  if (is_sending_ || unsent_.empty() || calls_.is_full()) return;
  const JobCall call = std::move(unsent_.front());
  unsent_.pop_front();
  is_sending_ = true;
  const auto is_overdue = std::make_shared<bool>(false);
  // A refusal means that the job has gone, or is in transit.
  const auto finished = [this, is_overdue](const CallResult& result) {
    if (!*is_overdue) is_sending_ = false;
    if (result.kind != CallResult::Kind::failed) return;
    log_line("Cannot write comments: " + result.text);
    unsent_.clear();
  };
  const auto overdue = [this, is_overdue, job = call.job] {
    log_line(fmt::format("The change to job {}'s comment has had no answer for {} s.", job,
                         answer_timeout.count()));
    *is_overdue = true;
    is_sending_ = false;
  };
  calls_.make(call, {finished, overdue});
}

bool is_worth_writing(const std::string& reason, const std::string& comment, Seconds age) {
  if (reason.empty() || reason == comment) return false;
  const auto without_digits = [](std::string text) {
    std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
    return text;
  };
  return age >= std::chrono::minutes(1) || without_digits(reason) != without_digits(comment);
}

}  // namespace berth::torque
