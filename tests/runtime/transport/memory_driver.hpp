#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/transport/network/driver.hpp"
#include "tests/support/checks.hpp"

namespace berth::runtime {

using Bytes = std::vector<std::byte>;

// Matches in order, as PSM and libfabric do. At random it refuses operations, and it completes them in any
// order. RDMA takes effect when it completes, so it may overtake messages or fall behind them. Two threads
// may use the two drivers at once.
class MemoryDriver final : public Driver {
 public:
  MemoryDriver(std::array<MemoryDriver*, 2>& all, test::Dice& dice) : all_(all), dice_(dice) {}

  NetworkDevice device() const override { return {}; }
  std::string address() const override { return {}; }
  void connect(AddressOf /*address_of*/) override {}

  bool send(TaggedOperation& operation) override {
    const std::lock_guard lock(mutex);
    if (dice_.one_in(3)) return false;
    last_sent = {operation.bytes.begin(), operation.bytes.end()};
    all_.at(static_cast<std::size_t>(operation.peer))->inject(operation.tag, last_sent);
    complete_.push_back(&operation);
    return true;
  }

  bool receive(TaggedOperation& operation) override {
    const std::lock_guard lock(mutex);
    if (dice_.one_in(3)) return false;
    posted_.push_back(&operation);
    return true;
  }

  TaggedOperation* poll() override {
    const std::lock_guard lock(mutex);
    match();
    if (complete_.empty()) return nullptr;
    const auto chosen = complete_.begin() + dice_.between(0, static_cast<int>(complete_.size()) - 1);
    TaggedOperation* const operation = *chosen;
    complete_.erase(chosen);
    if (const auto rdma = is_write_.extract(operation)) {
      const std::span memory =
          all_.at(static_cast<std::size_t>(operation->peer))->registered_.at(operation->place.key);
      const std::span place = memory.subspan(operation->place.address, operation->bytes.size());
      rdma.mapped() ? std::ranges::copy(operation->bytes, place.begin())
                    : std::ranges::copy(place, operation->bytes.begin());
    }
    return operation;
  }

  std::optional<RdmaKey> register_memory(std::span<std::byte> memory, KeyKind kind) override {
    const std::lock_guard lock(mutex);
    if (kind == KeyKind::random && !has_random_keys) return std::nullopt;
    return RdmaKey{registered_.emplace(registered_.size(), memory).first->first};
  }
  bool write(TaggedOperation& operation) override { return start_rdma(operation, true); }
  bool read(TaggedOperation& operation) override { return start_rdma(operation, false); }

  void inject(std::uint64_t tag, const Bytes& bytes) { unmatched_.push_back({tag, bytes}); }

  Bytes last_sent;
  bool has_random_keys = true;
  int rdma_operations = 0;
  static inline std::mutex mutex;

 private:
  struct Message {
    std::uint64_t tag;
    Bytes bytes;
  };

  bool start_rdma(TaggedOperation& operation, bool is_write) {
    const std::lock_guard lock(mutex);
    if (dice_.one_in(3)) return false;
    ++rdma_operations;
    is_write_[&operation] = is_write;
    complete_.push_back(&operation);
    return true;
  }

  void match() {
    for (auto message = unmatched_.begin(); message != unmatched_.end();) {
      const auto receive = std::ranges::find(posted_, message->tag, &TaggedOperation::tag);
      if (receive == posted_.end()) {
        ++message;
        continue;
      }
      std::span<std::byte>& room = (*receive)->bytes;
      room = room.first(message->bytes.size() <= room.size() ? message->bytes.size() : 0);
      std::copy_n(message->bytes.begin(), room.size(), room.begin());
      complete_.push_back(*receive);
      posted_.erase(receive);
      message = unmatched_.erase(message);
    }
  }

  std::array<MemoryDriver*, 2>& all_;
  test::Dice& dice_;
  std::deque<Message> unmatched_;
  std::vector<TaggedOperation*> posted_;
  std::vector<TaggedOperation*> complete_;
  std::map<std::uint64_t, std::span<std::byte>> registered_;
  // The RDMA operations among the complete ones, which have yet to take effect.
  std::map<TaggedOperation*, bool> is_write_;
};

}  // namespace berth::runtime
