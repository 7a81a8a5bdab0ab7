#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/transport/shm/segment.hpp"

// A process can write shared memory with ordinary stores, or with non-temporal ("streaming") ones, which go
// to main memory. If the reader shares its cache, ordinary stores are faster. If it does not, reading main
// memory can be twice as fast as pulling each line out of the writer's cache. That differs between
// processors, and ranks move, so each writer and reader hold a trial now and then. It has three phases:
//
//   the writer uses                  and both sides time their copies
//   the kind that the reader wants   yes
//   the other kind                   no, because the lines are still where the first kind has left them
//   the other kind                   yes
//
// The reader then tells the writer which kind it wants, through a flag in the writer's mailbox.
namespace berth::runtime::shm {

// `to` must be aligned to a cache line.
void copy_streaming(std::byte* to, const std::byte* from, std::size_t length);

// The writer's side. It says how to do each write.
class TrialSchedule {
 public:
  // The result has no time yet.
  WriteRecord next(bool prefers_streaming, std::size_t length);

 private:
  // The bytes since the last trial began, and those from one trial to the next. The first trial is not at the
  // very start, which page faults slow down.
  std::size_t position_ = std::size_t{1} << 20;
  std::size_t period_ = std::size_t{2} << 20;
  bool preferred_streaming_ = false;
};

// The reader's side.
class TrialResults {
 public:
  bool prefers_streaming() const { return prefers_streaming_; }
  void add(const WriteRecord& write, std::uint32_t read_nanoseconds);

 private:
  struct Total {
    double bytes = 0;
    double nanoseconds = 0;
  };

  bool prefers_streaming_ = false;
  Total cached_;
  Total streaming_;
};

// Does one process's long writes and reads, and holds its trials with each peer.
class StoreChoice {
 public:
  StoreChoice(const Segment& segment, ProcessId self);

  // Copies to shared memory, aligned to a cache line. `copy_cached()` does that with ordinary stores.
  template <class Copy>
  WriteRecord write(ProcessId reader, std::byte* to, const std::byte* from, std::size_t length,
                    Copy copy_cached) {
    WriteRecord record = plan_write(reader, length);
    const auto copy = [&] { record.is_streaming != 0 ? copy_streaming(to, from, length) : copy_cached(); };
    record.length == 0 ? copy() : void(record.nanoseconds = time_of(copy));
    return record;
  }

  // `use_data()` reads what the record is about.
  template <class Use>
  void read(ProcessId writer, WriteRecord record, Use use_data) {
    record.length == 0 ? use_data() : add_result(writer, record, time_of(use_data));
  }

 private:
  struct Peer {
    TrialSchedule schedule;
    TrialResults results;
    // The flags that say what the peer wants of this process, and what this process wants of the peer.
    const std::atomic<bool>* wants_streaming = nullptr;
    std::atomic<bool>* is_asked_to_stream = nullptr;
  };

  template <class Work>
  static std::uint32_t time_of(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
    return static_cast<std::uint32_t>(std::min<std::int64_t>(time.count(), 1'000'000'000));
  }

  WriteRecord plan_write(ProcessId reader, std::size_t length);
  void add_result(ProcessId writer, const WriteRecord& write, std::uint32_t read_nanoseconds);

  // The index is the ProcessId.
  std::vector<Peer> peers_;
};

}  // namespace berth::runtime::shm
