#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/transport/shm/ring.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

namespace berth::shm {

inline constexpr int most_processes = 1024;
inline constexpr std::size_t lanes_per_process = 8;
inline constexpr std::size_t seats_per_process = 32;
inline constexpr std::size_t posts_per_seat = 4;
inline constexpr std::size_t room_size = 65536;
inline constexpr std::size_t page = 4096;

using Inbox = RingStorage<256, 128 * 1024>;
using Lane = RingStorage<128, 64 * 1024>;

// What a process shows at one step of a Board. Longer data is in one of its rooms.
struct alignas(cache_line) Post {
  static constexpr std::size_t capacity = 48;

  std::atomic<std::uint64_t> step;
  // How far behind `step` its seat's `done` was. This spares readers a look at that line.
  std::uint32_t steps_undone;
  std::uint32_t check;
  std::array<std::byte, capacity> data;
};
static_assert(sizeof(Post) == cache_line);

struct Seat {
  std::array<Post, posts_per_seat> posts;
  alignas(line_pair) std::atomic<std::uint64_t> done;
};

// The futex word of a process.
enum class Sleep : std::uint32_t { awake, until_packet, until_packet_or_change };

// All that one process receives through. Its size does not depend on the number of processes.
struct alignas(page) Mailbox {
  // Read at each send and receive, and seldom written.
  alignas(line_pair) std::atomic<Sleep> sleep;
  // Another process sleeps until this one makes room in a ring, takes a step on a board, or is unlocked.
  std::atomic<bool> watched;
  // Both are set before the process sends its first packet. The pid is valid only inside that namespace,
  // which is zero if others must not copy to or from the process's own memory.
  pid_t pid;
  ino_t pid_namespace;
  alignas(line_pair) std::atomic<std::uint32_t> lanes_taken;
  // For each sender, by its place in the segment: the owner wants no eager messages from it for now.
  alignas(line_pair) std::array<std::atomic<bool>, most_processes> throttled;

  // Anyone may write here. A peer that talks often takes a lane for itself.
  Inbox inbox;
  std::array<Lane, lanes_per_process> lanes;
  alignas(page) std::array<std::array<std::byte, room_size>, posts_per_seat> rooms;
};
static_assert(sizeof(Mailbox) + seats_per_process * sizeof(Seat) + 4 * page <= std::size_t{1} << 20);

struct alignas(page) Commons {
  // How many the job may use, as the segment's maker saw it.
  int cpus;
  // Where each process last waited, counted by CPU number modulo the size.
  std::array<std::atomic<std::uint16_t>, 2048> processes_on_cpu;
};

// The shared memory of a job's processes on one machine.
class Segment {
 public:
  // `members` are in order.
  explicit Segment(std::vector<ProcessId> members);
  // Maps the segment that another member has made.
  Segment(std::vector<ProcessId> members, Descriptor descriptor);

  const SharedMemory& memory() const { return memory_; }
  const std::vector<ProcessId>& members() const { return members_; }
  Commons& commons() const { return *reinterpret_cast<Commons*>(memory_.data()); }
  Seat& seat(ProcessId member, std::size_t number) const;
  Mailbox& mailbox(ProcessId member) const;
  // The same mailbox, at the address through which packets are written to it.
  Mailbox& mailbox_for_sending(ProcessId member) const;
  // Its index in members().
  std::size_t place_of(ProcessId member) const;

 private:
  Mailbox& mailbox_in(const SharedMemory& mapping, ProcessId member) const;

  std::vector<ProcessId> members_;
  SharedMemory memory_;
  // A second mapping, only under Memcheck. If a process sent itself undefined bytes through the mapping that
  // it reads, Memcheck would call those addresses undefined even after other processes had written there.
  std::optional<SharedMemory> sending_view_;
};

}  // namespace berth::shm
