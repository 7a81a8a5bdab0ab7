#pragma once

#include "runtime/mpi/collectives/schedule/blocks.hpp"
#include "runtime/mpi/collectives/schedule/schedule.hpp"

// The collective algorithms that are made of point-to-point messages. The file of each gives its limits and
// its cost. Each function has waited for all its messages by the time that its last entry is executed.
//
// In the costs, p is the number of ranks, and n the bytes of the buffer, or of one block where each rank has
// a block. a is the time to send a message, b the time for each byte of it, and g the time to combine a byte.
//
// An allgather's blocks follow `first` in memory. On an intracommunicator it also copies `own` to this rank's
// block, which `own` may be.
namespace berth::runtime::mpi::by_messages {

// A direct exchange has this many peers under way. More messages at once would only wait in queues, and fill
// their receivers' memory.
inline constexpr int max_peers_at_once = 32;

// direct_exchange.cpp
void barrier_direct(const Comm& comm, Schedule& schedule);
void allgather_direct(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void allgatherv_direct(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule);
// Each buffer is given by its first block. With MPI_IN_PLACE, both arguments are the same object.
void alltoall_direct(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);
void alltoallv_direct(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule);
// With MPI_IN_PLACE the blocks are sent from this copy, since the receives overwrite them.
Blocks packed_copy_of(const Blocks& blocks, Schedule& schedule);
// `parts` is this rank's input, with a part for each rank.
void reduce_scatter_direct(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                           Schedule& schedule);
void allreduce_direct(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// trees.cpp. A reduction over the locality tree, or a pipelined one, needs an operation that commutes.
// This is the first half of a barrier. When it ends on rank 0, all ranks have entered it.
void fan_in_knomial(const Comm& comm, Schedule& schedule);
void barrier_knomial(const Comm& comm, Schedule& schedule);
void barrier_locality_tree(const Comm& comm, Schedule& schedule);
void bcast_knomial(const Data& data, int root, const Comm& comm, Schedule& schedule);
void bcast_locality_tree(const Data& data, int root, const Comm& comm, Schedule& schedule);
void bcast_pipelined(const Data& data, int root, const Comm& comm, Schedule& schedule);
void reduce_knomial(const Reduction& reduction, const Comm& comm, Schedule& schedule);
// The same, but the operands are combined in rank order even if the operation commutes.
void reduce_knomial_in_order(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void reduce_locality_tree(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void reduce_pipelined(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void allreduce_locality_tree(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// linear.cpp. `blocks` matters only at the root. The root copies its own block too, unless `own` has no type.
void gather_linear(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule);
void scatter_linear(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule);

// gather_bcast.cpp
void allgather_gather_bcast(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);

// bruck.cpp
void allgather_bruck(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void alltoall_bruck(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);

// ring.cpp
void allgather_ring(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);

// reduce_scatter_allgather.cpp
void allreduce_reduce_scatter_allgather(const Reduction& reduction, const Comm& comm, Schedule& schedule);

// recursive_doubling.cpp
void barrier_dissemination(const Comm& comm, Schedule& schedule);
void allreduce_recursive_doubling(const Reduction& reduction, const Comm& comm, Schedule& schedule);
// Each rank's data becomes the combination of all ranks' data up to its own.
void scan_recursive_doubling(const Data& data, const Comm& comm, Schedule& schedule);

}  // namespace berth::runtime::mpi::by_messages
