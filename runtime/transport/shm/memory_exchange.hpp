#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/support/descriptor.hpp"
#include "runtime/transport/packet.hpp"
#include "runtime/transport/shm/shared_memory.hpp"

namespace berth::runtime::shm {

// Passes shared memory between a job's processes on one machine. It uses no process id and no path, so it
// works between containers, and for a program that others may not inspect through /proc.
//
// All the processes hold both ends of one socket pair, so it is a queue that they share. An offer is a
// message in it, with the memory's descriptor attached. A process looks for an offer by taking messages from
// the front, and puts each back at the end unless it is the last process that wants it.
class MemoryExchange {
 public:
  // No offer has the id zero.
  using OfferId = std::uint64_t;

  // A process that is alone on its machine needs no sockets.
  MemoryExchange(DescriptorPair sockets, ProcessId self);

  // Exactly `takers` other processes must then take it. The caller tells them the id.
  OfferId offer(const SharedMemory& memory, std::size_t takers);
  Descriptor take(OfferId id) const;

 private:
  DescriptorPair sockets_;
  // MPI and OpenSHMEM may make offers from different threads.
  std::atomic<OfferId> last_id_;
};

}  // namespace berth::runtime::shm
