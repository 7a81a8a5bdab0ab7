#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace berth {

// What a rank shows its node launcher, which uses it to detect deadlocks and to gather statistics.
//
// The launcher makes an unnamed file with one record for each of its ranks (launch/node/rank_records.cpp),
// and each rank maps its own (runtime/bootstrap/record_mapping.cpp). The launcher only ever reads a copy. So
// the check for a deadlock sends the ranks nothing, and costs them one store for each packet.
//
// The runtime is loaded into users' programs, so this header must need no library.
struct alignas(1024) RankRecord {
  // The packets that the rank has sent and received.
  std::uint64_t sent;
  std::uint64_t received;
  // The same for remote access. These are apart because its progress thread writes them too, under a mutex.
  std::uint64_t remote_sent;
  std::uint64_t remote_received;
  // The rank raises this at intervals while it is blocked and has nothing to do.
  std::uint64_t blocked_reports;
  // 1 if, at the last such report, one of its sends or receives was still in progress.
  std::uint8_t unfinished;
  // 1 while the rank has the record mapped, which is from MPI_Init to MPI_Finalize.
  std::uint8_t attached;
  // The launcher sets this to 1 if mpirun was given -M.
  std::uint8_t wants_statistics;
  // The call that the rank is blocked in. After MPI_Finalize it holds the statistics, as NAME=VALUE words.
  std::array<char, 981> text_bytes;

  void count_sent() { increment(sent); }
  void count_received() { increment(received); }
  void count_remote_sent() { increment(remote_sent); }
  void count_remote_received() { increment(remote_received); }
  void report_blocked(std::string_view wait, bool has_unfinished) {
    set_text(wait);
    unfinished = has_unfinished ? 1 : 0;
    increment(blocked_reports);
  }

  void set_text(std::string_view words) {
    text_bytes[words.copy(text_bytes.data(), text_bytes.size() - 1)] = '\0';
  }
  // The length is bounded, because the launcher cannot trust a rank to have written the final NUL.
  std::string_view text() const {
    return {text_bytes.data(), ::strnlen(text_bytes.data(), text_bytes.size())};
  }

 private:
  // A counter has one writer, so it needs no locked instruction.
  static void increment(std::uint64_t& counter) {
    const std::atomic_ref shared(counter);
    shared.store(shared.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
};
static_assert(sizeof(RankRecord) == 1024);

}  // namespace berth
