#pragma once

#include "runtime/mpi/collectives/collectives.hpp"

// The algorithms that are composed of other collectives, each of which is chosen from the table again.
namespace berth::runtime::mpi::composed {

// These need hierarchy_of(comm). They are in compositions.cpp.
void barrier_hierarchical(const Comm& comm, Schedule& schedule);
void bcast_hierarchical(const Data& data, int root, const Comm& comm, Schedule& schedule);
void reduce_hierarchical(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void allreduce_hierarchical(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void reduce_scatter_hierarchical(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                                 Schedule& schedule);
void scan_hierarchical(const Data& data, const Comm& comm, Schedule& schedule);

// So do these, which are in hierarchical_blocks.cpp.
void gather_hierarchical(const Data& own, const Blocks& blocks, int root, const Comm& comm,
                         Schedule& schedule);
void scatter_hierarchical(const Blocks& blocks, const Data& own, int root, const Comm& comm,
                          Schedule& schedule);
void allgather_hierarchical(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void allgatherv_hierarchical(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule);
void alltoall_hierarchical(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule);

// And so do these, which are in hierarchical_varying.cpp. Longer blocks than the first says go directly.
std::size_t longest_block_for_leaders(const Comm& comm, bool is_alltoall);
void gatherv_hierarchical(const Data& own, const Blocks& blocks, int root, const Comm& comm,
                          Schedule& schedule);
void scatterv_hierarchical(const Blocks& blocks, const Data& own, int root, const Comm& comm,
                           Schedule& schedule);
void alltoallv_hierarchical(const Blocks& outgoing, const Blocks& incoming, const Comm& comm,
                            Schedule& schedule);

void allreduce_reduce_bcast(const Reduction& reduction, const Comm& comm, Schedule& schedule);

}  // namespace berth::runtime::mpi::composed
