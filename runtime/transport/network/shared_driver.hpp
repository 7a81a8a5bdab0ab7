#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "runtime/transport/network/driver.hpp"

namespace berth {

// One Wire for several users, each on any thread, since PSM gives a process only one. Their tags must differ.
class SharedWire {
 public:
  // As Wire, but it polls only its own operations.
  class Tap {
   public:
    explicit Tap(SharedWire& shared) : shared_(shared) {}

    bool send(Operation& operation) { return start(operation, &Wire::send); }
    bool receive(Operation& operation) { return start(operation, &Wire::receive); }
    Operation* poll();

   private:
    bool start(Operation& operation, bool (Wire::*step)(Operation&));

    SharedWire& shared_;
    // Those that another user's poll came upon.
    std::deque<Operation*> complete_;
  };

  explicit SharedWire(std::unique_ptr<Wire> wire) : wire_(std::move(wire)) {}

 private:
  std::mutex mutex_;
  std::unique_ptr<Wire> wire_;
};

}  // namespace berth
