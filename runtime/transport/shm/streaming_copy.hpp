#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

// A sender can fill a ring with ordinary stores, or with non-temporal ("streaming") ones, which go to main
// memory. If the reader shares its cache, ordinary stores are faster. If it does not, reading main memory can
// be twice as fast as pulling each line out of the sender's cache. That differs between processors, and ranks
// move, so both sides measure it.
namespace berth::runtime::shm {

// `to` must be aligned to a cache line.
inline void copy_streaming(std::byte* to, const std::byte* from, std::size_t length) {
  std::size_t done = 0;
#if defined(__x86_64__)
  // NOLINTBEGIN(portability-simd-intrinsics)
  for (; done + sizeof(__m128i) <= length; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  // The release store that publishes the packet does not order non-temporal stores.
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(to + done, from + done, length - done);
}

// Does the work. Returns the nanoseconds that it took if `is_sample`, and otherwise zero.
template <class Work>
std::uint32_t time_if(bool is_sample, Work work) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = is_sample ? Clock::now() : Clock::time_point{};
  work();
  if (!is_sample) return 0;
  const std::chrono::nanoseconds time = Clock::now() - start;
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(time.count(), 1, 1'000'000'000));
}

// How a fragment is written. Both sides time their copies of a sample.
struct StoreKind {
  bool is_streaming;
  bool is_sample;
};

// The sender's side. Now and then it writes one fragment in the way that the receiver does not prefer, and
// the next in the way that it does, so that the receiver can compare the two.
class StoreSampler {
 public:
  StoreKind next(bool prefers_streaming) const {
    const std::uint32_t phase = fragments_ % period;
    return {prefers_streaming != (phase == period - 2), phase >= period - 2};
  }
  void count_fragment() { ++fragments_; }

 private:
  static constexpr std::uint32_t period = 64;
  std::uint32_t fragments_ = 0;
};

// The receiver's side.
class StorePreference {
 public:
  bool prefers_streaming() const { return votes_ > max_votes / 2; }

  // `nanoseconds` is the time of both sides together.
  void add_sample(bool is_streaming, std::size_t length, std::uint32_t nanoseconds) {
    (is_streaming ? streaming_ : cached_) = nanoseconds / static_cast<double>(length);
    if (streaming_ == 0 || cached_ == 0) return;
    // Streaming takes memory bandwidth from other ranks, so it must win clearly.
    votes_ = std::clamp(votes_ + (streaming_ < 0.9 * cached_ ? 1 : -1), 0, max_votes);
    streaming_ = cached_ = 0;
  }

 private:
  // A saturating counter, as in a branch predictor, so that one interrupted copy changes nothing.
  static constexpr int max_votes = 3;
  int votes_ = 0;
  // Nanoseconds for each byte, or zero while the sample is missing.
  double streaming_ = 0;
  double cached_ = 0;
};

}  // namespace berth::runtime::shm
