#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/transport/packet.hpp"

// A ring is a queue of one-line cells, beside a queue of bytes for the payloads that a cell cannot hold.
// Zeroed memory is an empty ring.
namespace berth::shm {

inline constexpr std::size_t cache_line = 64;
// Processors prefetch lines in pairs, so words with different writers stay this far apart.
inline constexpr std::size_t line_pair = 128;
inline constexpr std::size_t inline_capacity = 40;

// A short message and the stamp that announces it cross between cores as one line.
struct alignas(cache_line) Cell {
  // The count of cells written, this one included.
  std::atomic<std::uint32_t> stamp;
  // Not bit fields, which the writer would have to read first.
  std::uint16_t sender_low;
  std::uint8_t sender_high;
  std::uint8_t kind;
  std::uint32_t length;
  Label label;
  std::array<std::byte, inline_capacity> payload;
};
static_assert(sizeof(Cell) == cache_line);

// Totals since the start. They wrap around. In one word, or the compiler would store the halves apart and
// load them together, which waits for all earlier stores.
class Position {
 public:
  Position() = default;
  Position(std::uint32_t cells, std::uint32_t bytes) : both_(std::uint64_t{bytes} << 32 | cells) {}

  std::uint32_t cells() const { return static_cast<std::uint32_t>(both_); }
  std::uint32_t bytes() const { return static_cast<std::uint32_t>(both_ >> 32); }

 private:
  std::uint64_t both_ = 0;
};
static_assert(std::atomic<Position>::is_always_lock_free);

struct Counters {
  // Only a ring with several writers uses this.
  alignas(line_pair) std::atomic<Position> claimed;
  alignas(line_pair) std::atomic<Position> consumed;
};

template <std::uint32_t cell_count, std::uint32_t byte_count>
struct RingStorage {
  static_assert(std::has_single_bit(cell_count) && std::has_single_bit(byte_count));
  // A payload that would wrap skips the end, so a larger one might never find room.
  static constexpr std::size_t largest_payload = byte_count / 2;

  Counters counters;
  alignas(line_pair) std::array<Cell, cell_count> cells;
  std::array<std::byte, byte_count> bytes;
};

// Where a packet goes.
struct Slot {
  Cell* cell = nullptr;
  std::byte* payload = nullptr;
  // Just past it.
  Position end{};
};

class RingView {
 public:
  RingView() = default;
  template <std::uint32_t cell_count, std::uint32_t byte_count>
  explicit RingView(RingStorage<cell_count, byte_count>& storage)
      : counters_(&storage.counters),
        cells_(storage.cells.data()),
        bytes_(storage.bytes.data()),
        cell_count_(cell_count),
        byte_count_(byte_count) {}

  Counters& counters() const { return *counters_; }
  Cell& cell_at(Position start) const { return cells_[start.cells() & (cell_count_ - 1)]; }

  // Writer and reader both work this out, so no offset is sent.
  Slot slot_at(Position start, std::size_t length) const { return slot_at(cell_at(start), start, length); }
  Slot slot_at(Cell& cell, Position start, std::size_t length) const {
    if (length <= inline_capacity) [[likely]]
      return {&cell, cell.payload.data(), {start.cells() + 1, start.bytes()}};
    const auto size = static_cast<std::uint32_t>((length + cache_line - 1) & ~(cache_line - 1));
    const std::uint32_t to_end = byte_count_ - (start.bytes() & (byte_count_ - 1));
    const std::uint32_t first = size > to_end ? start.bytes() + to_end : start.bytes();
    return {&cell, bytes_ + (first & (byte_count_ - 1)), {start.cells() + 1, first + size}};
  }

  bool has_room(Position end, Position consumed) const {
    return end.cells() - consumed.cells() <= cell_count_ && end.bytes() - consumed.bytes() <= byte_count_;
  }

 private:
  Counters* counters_ = nullptr;
  Cell* cells_ = nullptr;
  std::byte* bytes_ = nullptr;
  std::uint32_t cell_count_ = 0;
  std::uint32_t byte_count_ = 0;
};

// For a ring with any number of writers. The slot has no cell if the ring is full.
inline Slot claim_shared(const RingView& ring, std::size_t length) {
  // In this order, so that `start` is never behind `consumed`.
  const Position consumed = ring.counters().consumed.load(std::memory_order_acquire);
  Position start = ring.counters().claimed.load(std::memory_order_relaxed);
  for (;;) {
    const Slot slot = ring.slot_at(start, length);
    if (!ring.has_room(slot.end, consumed)) return {};
    if (ring.counters().claimed.compare_exchange_weak(start, slot.end, std::memory_order_relaxed))
      return slot;
  }
}

// The only writer of a ring. It reads the reader's line only when the ring looks full.
class SoleWriter {
 public:
  SoleWriter() = default;
  explicit SoleWriter(RingView ring) : ring_(ring) {}

  Slot claim(std::size_t length) {
    const Slot slot = ring_.slot_at(next_, length);
    if (!ring_.has_room(slot.end, consumed_)) [[unlikely]] {
      consumed_ = ring_.counters().consumed.load(std::memory_order_acquire);
      if (!ring_.has_room(slot.end, consumed_)) return {};
    }
    next_ = slot.end;
    return slot;
  }

 private:
  RingView ring_;
  Position next_{};
  Position consumed_{};
};

// After the payload is in place.
inline void publish(const Slot& slot, ProcessId sender, std::uint8_t kind, Label label, std::size_t length) {
  slot.cell->sender_low = static_cast<std::uint16_t>(sender);
  slot.cell->sender_high = static_cast<std::uint8_t>(sender >> 16);
  slot.cell->kind = kind;
  slot.cell->length = static_cast<std::uint32_t>(length);
  slot.cell->label = label;
  slot.cell->stamp.store(slot.end.cells(), std::memory_order_release);
}

class Reader {
 public:
  Reader() = default;
  explicit Reader(RingView ring) : ring_(ring), cell_(&ring.cell_at(next_)) {}

  bool has_packet() const { return cell_->stamp.load(std::memory_order_acquire) == next_.cells() + 1; }

  // For a reader that expects a stream. Otherwise it only takes lines from the writer.
  void prefetch() const { __builtin_prefetch(&ring_.cell_at({next_.cells() + 4, 0})); }

  // Both only after has_packet().
  const Cell& next_cell() const { return *cell_; }
  template <class Handler>
  void consume(Handler&& handler) {
    const std::size_t length = cell_->length;
    const Slot slot = ring_.slot_at(*cell_, next_, length);
    handler(Packet{cell_->sender_high << 16 | cell_->sender_low, cell_->kind, cell_->label, slot.payload,
                   length});
    next_ = slot.end;
    cell_ = &ring_.cell_at(next_);
    ring_.counters().consumed.store(slot.end, std::memory_order_release);
  }

 private:
  RingView ring_;
  Position next_{};
  Cell* cell_ = nullptr;
};

}  // namespace berth::shm
