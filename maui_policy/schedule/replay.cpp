#include "maui_policy/schedule/replay.hpp"

#include <queue>

#include "maui_policy/schedule/cycle.hpp"

namespace berth {

void replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
            const std::function<bool(Time, std::span<const JobKey>)>& after_cycle) {
  using End = std::pair<Time, JobKey>;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  for (const auto& [end, allocation] : schedule.timeline().allocations()) {
    if (allocation.running)
      ends.emplace(std::max(allocation.span.start + run_time(end.second), now + Seconds(1)), end.second);
  }
  for (Time last_change = now; now != forever;) {
    for (; !ends.empty() && ends.top().first <= now; ends.pop()) {
      schedule.remove(ends.top().second, now);
      last_change = now;
    }
    const std::vector<JobKey> started = run_cycle(schedule, now);
    for (const JobKey job : started) ends.emplace(now + run_time(job), job);
    if (!after_cycle(now, started)) return;

    // Weekly reservations always give a next event, so the replay must notice that nothing changes any more.
    const bool stalled =
        now > last_change + 2 * week && schedule.reserved_jobs().empty() && !schedule.has_future_jobs();
    now = std::min(ends.empty() ? forever : ends.top().first, stalled ? forever : schedule.next_event(now));
  }
}

}  // namespace berth
