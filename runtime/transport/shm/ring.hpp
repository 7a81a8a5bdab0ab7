#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/transport/packet.hpp"

// A ring is a circular queue of packets with one reader. Each packet takes one cell, which is a cache line. A
// payload that does not fit in its cell goes in a second circular queue, of bytes.
//
//   counters   claimed | consumed
//   cells      [ sequence sender kind length header payload ][ ... ][ ... ] ...
//   bytes      [ a long payload, rounded up to whole lines  ][ the next one ] ...
//
// A writer claims a cell, fills it, and publishes it by storing its sequence number. The reader polls the
// sequence number of the next cell, so a short message and the news of it cross between cores as one line.
// Zeroed memory is an empty ring.
namespace berth::runtime::shm {

inline constexpr std::size_t cache_line = 64;
// Processors prefetch lines in pairs, so words with different writers stay this far apart.
inline constexpr std::size_t line_pair = 128;
// The longest payload that fits in a cell.
inline constexpr std::size_t inline_capacity = 40;

struct alignas(cache_line) Cell {
  // How many cells of the ring have been written, this one included. The writer stores it last.
  std::atomic<std::uint32_t> sequence;
  // The sender has two plain fields, because a writer would have to read a bit field before it stores it.
  std::uint16_t sender_low;
  std::uint8_t sender_high;
  std::uint8_t kind;
  std::uint32_t length;
  MatchHeader header;
  std::array<std::byte, inline_capacity> payload;
};
static_assert(sizeof(Cell) == cache_line);

// A position in a ring: how many cells and bytes came before it. Both counts wrap around.
//
// They share one word. Otherwise the compiler would store the halves separately and load them together, and
// such a load waits for all earlier stores.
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

struct RingCounters {
  // The end of what writers have claimed. A ring with one writer does not use it.
  alignas(line_pair) std::atomic<Position> claimed;
  // The end of what the reader is done with.
  alignas(line_pair) std::atomic<Position> consumed;
};

// The part of a ring that lies in shared memory.
template <std::uint32_t cell_count, std::uint32_t byte_count>
struct RingStorage {
  static_assert(std::has_single_bit(cell_count) && std::has_single_bit(byte_count));
  // A payload never wraps around, but skips the end of the bytes. So a larger one might never fit.
  static constexpr std::size_t largest_payload = byte_count / 2;
  static constexpr std::uint32_t cell_capacity = cell_count;

  RingCounters counters;
  alignas(line_pair) std::array<Cell, cell_count> cells;
  std::array<std::byte, byte_count> bytes;
};

// Where one packet lies in a ring. A claim on a full ring gives an entry whose cell is null.
struct RingEntry {
  Cell* cell = nullptr;
  std::byte* payload = nullptr;
  // The position of the next packet.
  Position end;
};

// A process's pointers into a RingStorage of any size.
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

  RingCounters& counters() const { return *counters_; }
  Cell& cell_at(Position start) const { return cells_[start.cells() & (cell_count_ - 1)]; }

  // The writer and the reader both compute the entry from the packet's length, so no offset is sent.
  RingEntry entry_at(Position start, std::size_t length) const {
    return entry_at(cell_at(start), start, length);
  }
  RingEntry entry_at(Cell& cell, Position start, std::size_t length) const {
    if (length <= inline_capacity) [[likely]]
      return {&cell, cell.payload.data(), {start.cells() + 1, start.bytes()}};
    const auto size = static_cast<std::uint32_t>((length + cache_line - 1) & ~(cache_line - 1));
    const std::uint32_t to_end = byte_count_ - (start.bytes() & (byte_count_ - 1));
    const std::uint32_t first = size > to_end ? start.bytes() + to_end : start.bytes();
    return {&cell, bytes_ + (first & (byte_count_ - 1)), {start.cells() + 1, first + size}};
  }

  // Whether an entry that ends at `end` would overwrite nothing that is unread.
  bool has_room(Position end, Position consumed) const {
    return end.cells() - consumed.cells() <= cell_count_ && end.bytes() - consumed.bytes() <= byte_count_;
  }

 private:
  RingCounters* counters_ = nullptr;
  Cell* cells_ = nullptr;
  std::byte* bytes_ = nullptr;
  std::uint32_t cell_count_ = 0;
  std::uint32_t byte_count_ = 0;
};

// Claims an entry in a ring that has any number of writers. It takes no lock, but it is not lock-free: the
// reader cannot pass a cell whose writer was descheduled between claiming and publishing it.
inline RingEntry claim_shared(const RingView& ring, std::size_t length) {
  // The loads are in this order so that `start` is never behind `consumed`.
  const Position consumed = ring.counters().consumed.load(std::memory_order_acquire);
  Position start = ring.counters().claimed.load(std::memory_order_relaxed);
  for (;;) {
    const RingEntry entry = ring.entry_at(start, length);
    if (!ring.has_room(entry.end, consumed)) return {};
    if (ring.counters().claimed.compare_exchange_weak(start, entry.end, std::memory_order_relaxed))
      return entry;
  }
}

// The only writer of a ring. It needs no atomic read-modify-write, and it reads the reader's counter only
// when the ring seems to be full.
class FastboxWriter {
 public:
  FastboxWriter() = default;
  // The ring must be empty, but may have had another writer.
  explicit FastboxWriter(RingView ring)
      : ring_(ring), next_(ring.counters().consumed.load(std::memory_order_acquire)), consumed_(next_) {}

  const RingView& ring() const { return ring_; }
  bool has_free_cells(std::uint32_t count) { return has_room({next_.cells() + count, next_.bytes()}); }

  RingEntry claim(std::size_t length) {
    const RingEntry entry = ring_.entry_at(next_, length);
    if (!has_room(entry.end)) return {};
    next_ = entry.end;
    return entry;
  }

 private:
  bool has_room(Position end) {
    if (ring_.has_room(end, consumed_)) [[likely]] {
      return true;
    }
    consumed_ = ring_.counters().consumed.load(std::memory_order_acquire);
    return ring_.has_room(end, consumed_);
  }

  RingView ring_;
  Position next_;
  Position consumed_;
};

// Makes a claimed entry visible to the reader. Its payload must already be written.
inline void publish(const RingEntry& entry, ProcessId sender, std::uint8_t kind, MatchHeader header,
                    std::size_t length) {
  entry.cell->sender_low = static_cast<std::uint16_t>(sender);
  entry.cell->sender_high = static_cast<std::uint8_t>(sender >> 16);
  entry.cell->kind = kind;
  entry.cell->length = static_cast<std::uint32_t>(length);
  entry.cell->header = header;
  entry.cell->sequence.store(entry.end.cells(), std::memory_order_release);
}

class RingReader {
 public:
  RingReader() = default;
  explicit RingReader(RingView ring)
      : ring_(ring),
        next_(ring.counters().consumed.load(std::memory_order_relaxed)),
        cell_(&ring.cell_at(next_)) {}

  // The count wraps around.
  std::uint32_t packets_read() const { return next_.cells(); }

  bool has_packet() const { return cell_->sequence.load(std::memory_order_acquire) == next_.cells() + 1; }

  bool has_second_packet() const {
    return ring_.cell_at({next_.cells() + 1, 0}).sequence.load(std::memory_order_relaxed) ==
           next_.cells() + 2;
  }

  // This helps only when a stream of packets is waiting. Otherwise it takes cache lines from the writer.
  void prefetch() const { __builtin_prefetch(&ring_.cell_at({next_.cells() + 4, 0})); }

  // These two may be called only after has_packet() has returned true.
  const Cell& next_cell() const { return *cell_; }
  template <class Handler>
  void consume(Handler&& handler) {
    const std::size_t length = cell_->length;
    const RingEntry entry = ring_.entry_at(*cell_, next_, length);
    handler(Packet{cell_->sender_high << 16 | cell_->sender_low, cell_->kind, cell_->header, entry.payload,
                   length});
    next_ = entry.end;
    cell_ = &ring_.cell_at(next_);
    ring_.counters().consumed.store(entry.end, std::memory_order_release);
  }

 private:
  RingView ring_;
  Position next_;
  Cell* cell_ = nullptr;
};

}  // namespace berth::runtime::shm
