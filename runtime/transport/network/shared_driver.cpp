#include "runtime/transport/network/shared_driver.hpp"

namespace berth::runtime {

bool SharedDriver::Client::start(TaggedOperation& operation, bool (Driver::*step)(TaggedOperation&)) {
  const std::lock_guard lock(shared_.mutex_);
  operation.client = this;
  return (*shared_.driver_.*step)(operation);
}

TaggedOperation* SharedDriver::Client::poll() {
  const std::lock_guard lock(shared_.mutex_);
  while (complete_.empty()) {
    TaggedOperation* const operation = shared_.driver_->poll();
    if (operation == nullptr || operation->client == this) return operation;
    static_cast<Client*>(operation->client)->complete_.push_back(operation);
  }
  TaggedOperation* const operation = complete_.front();
  complete_.pop_front();
  return operation;
}

}  // namespace berth::runtime
