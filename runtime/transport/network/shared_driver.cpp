#include "runtime/transport/network/shared_driver.hpp"

namespace berth {

bool SharedWire::Tap::start(Operation& operation, bool (Wire::*step)(Operation&)) {
  const std::lock_guard lock(shared_.mutex_);
  operation.user = this;
  return (*shared_.wire_.*step)(operation);
}

Operation* SharedWire::Tap::poll() {
  const std::lock_guard lock(shared_.mutex_);
  while (complete_.empty()) {
    Operation* const operation = shared_.wire_->poll();
    if (operation == nullptr || operation->user == this) return operation;
    static_cast<Tap*>(operation->user)->complete_.push_back(operation);
  }
  Operation* const operation = complete_.front();
  complete_.pop_front();
  return operation;
}

}  // namespace berth
