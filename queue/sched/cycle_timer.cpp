#include "queue/sched/cycle_timer.hpp"

#include <algorithm>

namespace berth::torque {

void CycleTimer::request(std::chrono::milliseconds delay) {
  // Anyone can call the scheduler's port, so calls must not be able to make cycles run back to back.
  constexpr std::chrono::milliseconds shortest_pause{100};
  const Clock::time_point time = std::max(Clock::now() + delay, last_cycle_ + shortest_pause);
  if (time >= next_cycle_) return;
  next_cycle_ = time;
  loop_.after(std::chrono::ceil<std::chrono::milliseconds>(time - Clock::now()), [this, time] {
    // A request for an earlier cycle has superseded this timer.
    if (next_cycle_ != time) return;
    next_cycle_ = Clock::time_point::max();
    const Seconds until_next = cycle_();
    last_cycle_ = Clock::now();
    request(until_next);
  });
}

}  // namespace berth::torque
