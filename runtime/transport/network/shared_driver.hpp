#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime {

// Lets MPI's messages and remote access use one Driver, each from any thread, since PSM gives a process only
// one endpoint. The clients must use different tags.
class SharedDriver {
 public:
  // A client has the Driver's calls, but its poll() returns only the operations that it started itself. It
  // may return null although one of those is complete, and then finds that at a later call.
  class Client {
   public:
    explicit Client(SharedDriver& shared) : shared_(shared) {}

    bool send(TaggedOperation& operation) { return start(operation, &Driver::send); }
    bool receive(TaggedOperation& operation) { return start(operation, &Driver::receive); }
    bool write(TaggedOperation& operation) { return start(operation, &Driver::write); }
    bool read(TaggedOperation& operation) { return start(operation, &Driver::read); }
    TaggedOperation* poll();

    // Makes any other call of the Driver's.
    template <class Method, class... Arguments>
    auto call(Method method, const Arguments&... arguments) const {
      const std::lock_guard lock(shared_.mutex_);
      return (*shared_.driver_.*method)(arguments...);
    }

   private:
    bool start(TaggedOperation& operation, bool (Driver::*step)(TaggedOperation&));

    SharedDriver& shared_;
    // This client's operations that another client's poll() has found complete.
    std::deque<TaggedOperation*> complete_;
  };

  explicit SharedDriver(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  NetworkDevice device() const { return driver_->device(); }
  bool can_gather() const { return driver_->can_gather(); }

 private:
  std::mutex mutex_;
  std::unique_ptr<Driver> driver_;
  const Client* last_to_find_nothing_ = nullptr;
};

}  // namespace berth::runtime
