#pragma once

#include "runtime/mpi/collectives/schedule/blocks.hpp"
#include "runtime/mpi/collectives/schedule/schedule.hpp"

// The collective algorithms that work in a collective region (transport/shm/collective_region.hpp). They use
// copy-in/copy-out: a rank copies its data into shared memory once, and the others read it there. The file of
// each gives its limits and its cost, for p ranks with n bytes in a buffer or block.
//
// They all need a blocking call, on an intracommunicator that has a region. The reductions also need a
// predefined operation and a contiguous datatype.
namespace berth::runtime::mpi::in_shm {

// barrier.cpp
void barrier_flat(const Comm& comm, Schedule& schedule);

// bcast.cpp
void bcast_pipelined(const Data& data, int root, const Comm& comm, Schedule& schedule);

// allgather.cpp. `own` may be this rank's block.
void allgather_flat(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void allgatherv_flat(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule);

// alltoall.cpp. Each buffer is given by its first block. They may be the same buffer.
void alltoall_flat(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);

// reduce_flat.cpp. The second is for an allreduce whose data fits in a flag.
void reduce_flat(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void allreduce_flat_inline(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// reduce_scatter_allgather.cpp
void reduce_scatter_allgather(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// tree.cpp
void barrier_tree(const Comm& comm, Schedule& schedule);
void bcast_tree(const Data& data, int root, const Comm& comm, Schedule& schedule);
void allreduce_tree(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// reduce_ring.cpp
void reduce_ring(const Reduction& reduction, const Comm& comm, Schedule& schedule);

}  // namespace berth::runtime::mpi::in_shm
