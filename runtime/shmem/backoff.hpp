#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace berth::runtime::shmem {

// How a thread that nobody can wake passes the time between looks for work: it yields, then naps ever longer.
class Backoff {
 public:
  void reset() { *this = {}; }

  void pause() {
    if (yields_left_ > 0) {
      --yields_left_;
      return std::this_thread::yield();
    }
    nap();
  }

  void nap() {
    std::this_thread::sleep_for(nap_);
    nap_ = std::min(2 * nap_, std::chrono::microseconds(1000));
  }

 private:
  int yields_left_ = 200;
  std::chrono::microseconds nap_{20};
};

}  // namespace berth::runtime::shmem
