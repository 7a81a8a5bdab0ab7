#include "queue/sched/early_signals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "queue/sched/connection_probes.hpp"

namespace berth::torque {

Time EarlySignals::send_due(const Snapshot& snapshot, Time now) {
  const std::map<JobKey, Time> earlier = std::exchange(signalled_, {});
  Time next = forever;
  for (const TorqueJob& reported : snapshot.jobs) {
    const Job& job = reported.job;
    if (!job.started || job.ended || !reported.signal) continue;
    const Time due = *job.started + job.time_suspended + reported.signal->after_start;
    if (const auto sent = earlier.find(job.key); sent != earlier.end() && sent->second == job.started) {
      signalled_.insert(*sent);
    } else if (job.suspended) {
      continue;
    } else if (due > now || calls_.is_full() || calls_.has_call_for(job.id)) {
      next = std::min(next, std::max(due, now + Seconds(1)));
    } else {
      signalled_[job.key] = *job.started;
      const auto finished = [id = job.id](const CallResult& result) {
        if (result.kind != CallResult::Kind::done)
          log_line(fmt::format("Job {} did not get its signal: {}", id, result.text));
      };
      const auto overdue = [id = job.id] { log_line(fmt::format("Job {}'s signal has had no answer.", id)); };
      calls_.make({job.id, {}, JobCall::Kind::signal, std::to_string(reported.signal->number)},
                  {finished, overdue});
    }
  }
  return next;
}

}  // namespace berth::torque
