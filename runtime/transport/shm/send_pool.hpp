#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/transport/shm/segment.hpp"

namespace berth::runtime::shm {

// Allocates the pages of a process's send pool, where it writes long payloads for any receiver. A page is
// free again when the receiver has consumed the packet that points to it, which the ring's counter shows. So
// the receiver writes nothing here.
//
// Pages are handed out in a circle. A line that has left both cores' own caches is faster to write again, so
// the pool is about as large as such a cache.
class SendPool {
 public:
  static constexpr std::size_t pages = send_pool_size / page;

  // Returns the offset of that many free bytes, or nothing. They stay free until take() is called.
  std::optional<std::size_t> find(std::size_t length);
  // The bytes are in use until the reader of the ring has passed `end`.
  void take(std::size_t offset, std::size_t length, ProcessId receiver, const RingView& ring, Position end);
  // Whether find() failed mainly because this receiver has not read its packets.
  bool is_mostly_held_by(ProcessId receiver) const;

 private:
  struct Use {
    // It is null if the page is free.
    const std::atomic<Position>* consumed = nullptr;
    std::uint32_t end = 0;
    ProcessId receiver = 0;
  };

  bool are_free(std::size_t first, std::size_t count) const;
  void free_consumed_pages();

  std::array<Use, pages> uses_{};
  std::size_t next_page_ = 0;
};

}  // namespace berth::runtime::shm
