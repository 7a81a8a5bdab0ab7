#include "runtime/transport/shm/send_pool.hpp"

#include <algorithm>
#include <span>

namespace berth::runtime::shm {
namespace {
std::size_t pages_for(std::size_t length) { return (length + page - 1) / page; }
}  // namespace

// To read a ring's counter is a cache miss. So this reads the counters only when the next pages seem to be in
// use, which is usually once in each round of the pool.
std::optional<std::size_t> SendPool::find(std::size_t length) {
  const std::size_t count = pages_for(length);
  if (are_free(next_page_, count)) return next_page_ * page;
  free_consumed_pages();
  for (std::size_t skipped = 0; skipped < pages; ++skipped) {
    const std::size_t first = (next_page_ + skipped) % pages;
    if (are_free(first, count)) return first * page;
  }
  return std::nullopt;
}

void SendPool::take(std::size_t offset, std::size_t length, ProcessId receiver, const RingView& ring,
                    Position end) {
  next_page_ = offset / page + pages_for(length);
  std::ranges::fill(std::span(uses_).subspan(offset / page, pages_for(length)),
                    Use{&ring.counters().consumed, end.cells(), receiver});
}

bool SendPool::is_mostly_held_by(ProcessId receiver) const {
  const auto is_held = [&](const Use& use) { return use.consumed != nullptr && use.receiver == receiver; };
  return static_cast<std::size_t>(std::ranges::count_if(uses_, is_held)) > pages / 2;
}

bool SendPool::are_free(std::size_t first, std::size_t count) const {
  return first + count <= pages &&
         std::ranges::all_of(std::span(uses_).subspan(first, count),
                             [](const Use& use) { return use.consumed == nullptr; });
}

void SendPool::free_consumed_pages() {
  for (Use& use : uses_) {
    if (use.consumed == nullptr) continue;
    // The counts wrap around. An unread packet is never further ahead than a ring is long.
    const std::uint32_t ahead = use.end - use.consumed->load(std::memory_order_acquire).cells();
    if (ahead == 0 || ahead > Inbox::cell_capacity) use = {};
  }
}

}  // namespace berth::runtime::shm
