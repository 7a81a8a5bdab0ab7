#pragma once

#include "runtime/mpi/collectives/collectives.hpp"

// The algorithms that are composed of other collectives, each of which is chosen from the table again.
namespace berth::runtime::mpi::composed {

// These need hierarchy_of(comm).
void barrier_hierarchical(const Comm& comm, Schedule& schedule);
void bcast_hierarchical(const Data& data, int root, const Comm& comm, Schedule& schedule);
void allgather_hierarchical(const Data& own, const Data& first, const Comm& comm, Schedule& schedule);
void reduce_hierarchical(const Reduction& reduction, const Comm& comm, Schedule& schedule);
void allreduce_hierarchical(const Reduction& reduction, const Comm& comm, Schedule& schedule);

void allreduce_reduce_bcast(const Reduction& reduction, const Comm& comm, Schedule& schedule);

}  // namespace berth::runtime::mpi::composed
