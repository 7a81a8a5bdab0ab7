#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "runtime/support/descriptor.hpp"

namespace berth {

// What a process shows to berth's launcher, which finds deadlocks from it and gathers statistics.
// launch/node/rank_records.cpp reads this layout.
struct alignas(1024) Record {
  std::atomic<std::uint64_t> sent;
  std::atomic<std::uint64_t> received;
  // Goes up while the process is blocked, and has nothing to do.
  std::atomic<std::uint64_t> pulses;
  // At the last pulse, something that it had sent or was receiving was still under way.
  std::uint8_t unfinished;
  std::uint8_t attached;
  // Set by the launcher.
  std::uint8_t wants_figures;
  // What it waits for. At its end, its figures as NAME=NUMBER words.
  std::array<char, 997> text;

  void count_sent() { bump(sent); }
  void count_received() { bump(received); }
  void show(std::string_view words) { text[words.copy(text.data(), text.size() - 1)] = '\0'; }
  void pulse(std::string_view wait, bool has_unfinished) {
    show(wait);
    unfinished = has_unfinished ? 1 : 0;
    bump(pulses);
  }

  // It has one writer, so it needs no locked instruction.
  static void bump(std::atomic<std::uint64_t>& counter) {
    counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
};
static_assert(sizeof(Record) == 1024);

class Watch {
 public:
  // Without the launcher's file of records, nobody watches.
  Watch(Descriptor records, std::size_t index);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  Record& record() const { return *record_; }

 private:
  Record* record_;
  void* mapping_ = nullptr;
  std::size_t mapped_ = 0;
};

}  // namespace berth
