#pragma once

#include <chrono>
#include <functional>
#include <utility>

#include "base/event_loop.hpp"
#include "base/time.hpp"

namespace berth::torque {

// Decides when the next scheduling cycle runs. Any number of requests before that cycle lead to just one.
class CycleTimer {
 public:
  // `cycle` runs one cycle, and returns the time until the next is due.
  CycleTimer(EventLoop& loop, std::function<Seconds()> cycle) : loop_(loop), cycle_(std::move(cycle)) {}

  // Asks for a cycle after this delay, unless one is due sooner.
  void request(std::chrono::milliseconds delay = {});

 private:
  using Clock = std::chrono::steady_clock;

  EventLoop& loop_;
  std::function<Seconds()> cycle_;
  Clock::time_point last_cycle_;
  Clock::time_point next_cycle_ = Clock::time_point::max();
};

}  // namespace berth::torque
