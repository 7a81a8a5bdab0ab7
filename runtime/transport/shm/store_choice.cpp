#include "runtime/transport/shm/store_choice.hpp"

#include <cstring>
#include <utility>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace berth::runtime::shm {
namespace {

// The bytes of each timed phase of a trial. The phase between them goes once round the send pool.
constexpr std::size_t timed_bytes = std::size_t{256} << 10;
constexpr std::size_t second_timed_phase = timed_bytes + send_pool_size;
constexpr std::size_t trial_bytes = second_timed_phase + timed_bytes;

// The period doubles while the result stays the same. Then the slower kind writes 1 in 40 bytes. After a
// change it is short again, because an interrupt in a timed phase may have caused that.
constexpr std::size_t shortest_period = std::size_t{2} << 20;
constexpr std::size_t longest_period = std::size_t{32} << 20;

}  // namespace

void copy_streaming(std::byte* to, const std::byte* from, std::size_t length) {
  std::size_t done = 0;
#if defined(__x86_64__)
  // NOLINTBEGIN(portability-simd-intrinsics)
#pragma GCC unroll 4
  for (; done + sizeof(__m128i) <= length; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  // The release store that publishes the data does not order non-temporal stores.
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(to + done, from + done, length - done);
}

WriteRecord TrialSchedule::next(bool prefers_streaming, std::size_t length) {
  if (position_ >= trial_bytes && std::exchange(preferred_streaming_, prefers_streaming) != prefers_streaming)
    period_ = shortest_period;
  if (position_ >= period_) {
    position_ = 0;
    period_ = std::min(2 * period_, longest_period);
  }
  const std::size_t start = std::exchange(position_, position_ + length);
  const bool is_other_kind = start >= timed_bytes && start < trial_bytes;
  const bool is_timed = start < timed_bytes || (is_other_kind && start >= second_timed_phase);
  return {.length = is_timed ? static_cast<std::uint32_t>(length) & 0x3FFFFFFFU : 0,
          .nanoseconds = 0,
          .is_streaming = preferred_streaming_ != is_other_kind ? 1U : 0U,
          .ends_trial = is_timed && position_ >= trial_bytes ? 1U : 0U};
}

void TrialResults::add(const WriteRecord& write, std::uint32_t read_nanoseconds) {
  Total& total = write.is_streaming != 0 ? streaming_ : cached_;
  total.bytes += static_cast<double>(write.length);
  total.nanoseconds += static_cast<double>(write.nanoseconds) + read_nanoseconds;
  if (write.ends_trial == 0) return;
  // Streaming takes memory bandwidth from other ranks, so it must win clearly.
  prefers_streaming_ = streaming_.nanoseconds * cached_.bytes < 0.9 * cached_.nanoseconds * streaming_.bytes;
  cached_ = streaming_ = {};
}

StoreChoice::StoreChoice(const Segment& segment, ProcessId self)
    : peers_(static_cast<std::size_t>(segment.members().back()) + 1) {
  for (const ProcessId member : segment.members()) {
    Peer& peer = peers_[static_cast<std::size_t>(member)];
    peer.wants_streaming = &segment.mailbox(self).streaming_preferred_by[segment.local_rank_of(member)];
    peer.is_asked_to_stream = &segment.mailbox(member).streaming_preferred_by[segment.local_rank_of(self)];
  }
}

WriteRecord StoreChoice::plan_write(ProcessId reader, std::size_t length) {
  // Streaming ends with a fence, which takes longer than a short copy.
  if (length < page) return {};
  Peer& peer = peers_[static_cast<std::size_t>(reader)];
  return peer.schedule.next(peer.wants_streaming->load(std::memory_order_relaxed), length);
}

void StoreChoice::add_result(ProcessId writer, const WriteRecord& write, std::uint32_t read_nanoseconds) {
  Peer& peer = peers_[static_cast<std::size_t>(writer)];
  peer.results.add(write, read_nanoseconds);
  if (write.ends_trial != 0)
    peer.is_asked_to_stream->store(peer.results.prefers_streaming(), std::memory_order_relaxed);
}

}  // namespace berth::runtime::shm
