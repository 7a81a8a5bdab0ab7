#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace berth::runtime {

// Exponential backoff, for a thread that nobody can wake. Between polls it first yields, and then sleeps.
class Backoff {
 public:
  void reset() { *this = {}; }

  void pause() {
    if (yields_left_ > 0) {
      --yields_left_;
      return std::this_thread::yield();
    }
    sleep();
  }

  void sleep() {
    std::this_thread::sleep_for(sleep_);
    sleep_ = std::min(2 * sleep_, std::chrono::microseconds(1000));
  }

 private:
  int yields_left_ = 200;
  std::chrono::microseconds sleep_{20};
};

}  // namespace berth::runtime
