#pragma once

#include <chrono>
#include <optional>
#include <thread>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime {

// Shows that machines reach each other: one process of each sends a message to the next. A probe that has
// failed must last as long as the driver, which still holds its operations.
class RingProbe {
 public:
  // Either neighbour may be absent. Returns false if the messages have not gone and come in time.
  bool run(Driver& driver, std::optional<ProcessId> next, bool has_previous,
           std::chrono::milliseconds patience) {
    send_.peer = next.value_or(-1);
    bool must_send = next.has_value();
    bool must_receive = has_previous;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (int missing = (must_send ? 1 : 0) + (must_receive ? 1 : 0); missing > 0;) {
      must_receive = must_receive && !driver.receive(receive_);
      must_send = must_send && !driver.send(send_);
      if (driver.poll() != nullptr) {
        --missing;
      } else if (std::chrono::steady_clock::now() > deadline) {
        return false;
      } else {
        std::this_thread::yield();
      }
    }
    return true;
  }

 private:
  // The messages are empty, and their tag is zero.
  TaggedOperation send_;
  TaggedOperation receive_;
};

}  // namespace berth::runtime
