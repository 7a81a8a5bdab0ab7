#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/transport/shm/locality_tree.hpp"
#include "runtime/transport/shm/ring.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

// shm/ is the transport between a job's processes on one machine. They all map one segment, which the first
// of them makes. With N processes it is laid out like this:
//
//   +----------------------+
//   | SegmentHeader        |   8 KiB: the number of CPUs, and how many processes wait on each
//   +----------------------+
//   | slot 0 of process 0  |   32 x N CollectiveSlots of 384 bytes. A communicator's collective region is
//   | slot 0 of process 1  |   one slot of each of its processes (collective_region.hpp).
//   | ...                  |
//   | slot 31 of the last  |
//   +----------------------+        +--------------------------------------------------------------------+
//   | Mailbox of process 0 | -----> | sleep state, watchers, pid, throttle flags                         |
//   | Mailbox of process 1 |        | inbox              256 cells and 128 KiB, written by any process   |
//   |                      |        | 32 fastboxes       128 cells and 16 KiB each, one writer for each  |
//   | ...                  |        | send pool          512 KiB for long payloads, written by the owner |
//   +----------------------+        | 2 sets of 4 staging buffers, 64 KiB each, written by the owner     |
//                                   +--------------------------------------------------------------------+
//
// One packet takes this path:
//  1. The sender's Endpoint (endpoint.hpp) claims an entry in the receiver's inbox, or in its own fastbox
//     there, and writes and publishes the packet (ring.hpp).
//  2. If the receiver is asleep, the sender wakes it (wakeup.hpp).
//  3. The receiver's Endpoint polls its rings, and hands the packet to MPI. Between polls that find nothing,
//     the WaitPolicy spins, yields or sleeps (wait_policy.hpp).
// A long message may also be read by cross-memory attach (direct_copy.hpp), or through a mapping of the
// sender's buffer (shared_allocations.hpp).
//
// These always hold:
//  - A process's share of the segment is under 2 MiB, whatever N is.
//  - The segment holds no pointers, and zeroed memory is its initial state.
//  - The segment has no name in any file system, so no crash can leave it behind.
namespace berth::runtime::shm {

inline constexpr int max_processes = 1024;
inline constexpr std::size_t fastboxes_per_process = 32;
inline constexpr std::size_t send_pool_size = std::size_t{512} << 10;
inline constexpr std::size_t slots_per_process = 32;
// A process can be this many steps of a collective ahead of the slowest reader.
inline constexpr std::size_t flags_per_slot = 4;
inline constexpr std::size_t staging_buffer_size = 65536;
inline constexpr std::size_t staging_sets = 2;
inline constexpr std::size_t page = 4096;

using Inbox = RingStorage<256, 128 * 1024>;
using Fastbox = RingStorage<128, 16 * 1024>;
// One bit for each fastbox of a process.
using FastboxSet = std::uint32_t;

// How some long data was written. It travels with the data (store_choice.hpp). It is one word, because a wide
// load of fields that were stored apart would wait for the stores of the data.
struct WriteRecord {
  // The two numbers are zero unless the write was timed.
  std::uint64_t length : 30;
  std::uint64_t nanoseconds : 32;
  std::uint64_t is_streaming : 1;
  std::uint64_t ends_trial : 1;
};

// A process sets a flag to say that it has published its data for one step of a collective. Short data lies
// in the flag's own cache line, and longer data in one of the process's staging buffers.
struct alignas(cache_line) CollectiveFlag {
  static constexpr std::size_t inline_capacity = 48;

  // The number of the step. The writer stores it last.
  std::atomic<std::uint64_t> step;
  // How far the slot's `done` was behind `step`. This spares readers the cache miss of reading `done`.
  std::uint32_t done_lag;
  // The size that the writer gave to the collective, so that readers can detect a mismatch.
  std::uint32_t total_size;
  union {
    std::array<std::byte, inline_capacity> data;
    WriteRecord write_of_long_data;
  };
};
static_assert(sizeof(CollectiveFlag) == cache_line);

// One process's part of one collective region. Only that process writes to it.
struct CollectiveSlot {
  // Step S uses the flag at S modulo their number.
  std::array<CollectiveFlag, flags_per_slot> flags;
  // The process has read all that it needs of this step, and of earlier ones.
  alignas(line_pair) std::atomic<std::uint64_t> done;
};

// Step S of a collective uses the buffer at S modulo their number.
using StagingSet = std::array<std::array<std::byte, staging_buffer_size>, flags_per_slot>;

// The values of a process's futex word. See wakeup.hpp.
enum class SleepState : std::uint32_t { awake, until_packet, until_packet_or_change };

// One process's part of the segment.
struct alignas(page) Mailbox {
  // The fields in this cache line are read at each send and receive, and seldom written.
  alignas(line_pair) std::atomic<SleepState> sleep;
  // Some process is asleep until the owner makes room in a ring or takes a step in a collective, or until the
  // lock of one of the owner's windows is released.
  std::atomic<bool> watched;
  // The owner sets these two before it sends its first packet. The pid is valid only inside that namespace.
  // The namespace is zero if others must not use cross-memory attach on the owner.
  pid_t pid;
  ino_t pid_namespace;
  // The owner sets the locality and then the flag, in MPI_Init.
  Locality locality;
  std::atomic<bool> has_locality;
  // One bit for each process that has set `watched`, by its local rank.
  alignas(line_pair) std::array<std::atomic<std::uint64_t>, max_processes / 64> watchers;
  alignas(line_pair) std::atomic<FastboxSet> fastboxes_taken;
  // One flag for each sender, by its local rank. While it is set, the owner wants no eager messages from it.
  alignas(line_pair) std::array<std::atomic<bool>, max_processes> throttled;
  // One number for each receiver, by its local rank. That process needs no more fragments of the owner's
  // messages up to the one with this tag.
  alignas(line_pair) std::array<std::atomic<std::uint64_t>, max_processes> declined_tags;
  // One flag for each receiver. While it is set, the owner writes that receiver's long payloads with
  // non-temporal stores.
  std::array<std::atomic<bool>, max_processes> streaming_preferred_by;

  Inbox inbox;
  std::array<Fastbox, fastboxes_per_process> fastboxes;
  alignas(page) std::array<std::byte, send_pool_size> send_pool;
  // The owner's collective regions all share the first set, unless it has threads (collective_region.hpp).
  alignas(page) std::array<StagingSet, staging_sets> staging;
};
static_assert(sizeof(Mailbox) + slots_per_process * sizeof(CollectiveSlot) + 4 * page <= std::size_t{2}
                                                                                             << 20);

struct alignas(page) SegmentHeader {
  // How many CPUs the job may use. The segment's maker sets it, so that all processes see the same number.
  int cpus;
  // How many processes last waited on each CPU, by its number modulo the size. See cpu_occupancy.hpp.
  std::array<std::atomic<std::uint16_t>, 2048> processes_on_cpu;
};

// One process's mapping of the segment.
class Segment {
 public:
  // Makes a new segment. `members` are the job's processes on this machine, in ascending order.
  explicit Segment(std::vector<ProcessId> members);
  // Maps the segment that another member has made.
  Segment(std::vector<ProcessId> members, Descriptor descriptor);

  const SharedMemory& memory() const { return memory_; }
  const std::vector<ProcessId>& members() const { return members_; }
  // The member's index in members().
  std::size_t local_rank_of(ProcessId member) const;

  SegmentHeader& header() const { return *reinterpret_cast<SegmentHeader*>(memory_.data()); }
  CollectiveSlot& slot(ProcessId member, std::size_t number) const;
  std::span<Mailbox> mailboxes() const { return {&mailbox(members_.front()), members_.size()}; }
  Mailbox& mailbox(ProcessId member) const;
  // The same mailbox, at the address through which packets are written to it.
  Mailbox& mailbox_for_sending(ProcessId member) const;
  // Puts the member's mailbox in the NUMA node where the calling process runs. The senders touch its rings
  // first, so the kernel would otherwise put each page beside some sender.
  void place_mailbox_here(ProcessId member) const;

 private:
  Mailbox& mailbox_in(const SharedMemory& mapping, ProcessId member) const;

  std::vector<ProcessId> members_;
  SharedMemory memory_;
  // Under Memcheck the segment is mapped a second time. If a process sent itself undefined bytes through the
  // mapping that it reads, Memcheck would call those addresses undefined even after others had written there.
  std::optional<SharedMemory> sending_view_;
};

}  // namespace berth::runtime::shm
