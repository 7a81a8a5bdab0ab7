#include "runtime/transport/network/shared_driver.hpp"

#include <utility>

namespace berth::runtime {

bool SharedDriver::Client::start(TaggedOperation& operation, bool (Driver::*step)(TaggedOperation&)) {
  const std::lock_guard lock(shared_.mutex_);
  operation.client = this;
  return (*shared_.driver_.*step)(operation);
}

TaggedOperation* SharedDriver::Client::poll() {
  const std::lock_guard lock(shared_.mutex_);
  // A poll may cost a system call. If the other client's has just found nothing, it counts for this one too.
  const Client* const last = std::exchange(shared_.last_to_find_nothing_, nullptr);
  if (complete_.empty() && (last == nullptr || last == this)) {
    TaggedOperation* const found = shared_.driver_->poll();
    if (found == nullptr) shared_.last_to_find_nothing_ = this;
    if (found == nullptr || found->client == this) return found;
    static_cast<Client*>(found->client)->complete_.push_back(found);
  }
  if (complete_.empty()) return nullptr;
  TaggedOperation* const operation = complete_.front();
  complete_.pop_front();
  return operation;
}

}  // namespace berth::runtime
