#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {

// A buffer that has a block for each rank, as in MPI_Gatherv.
using Blocks = boost::container::small_vector<Data, 8>;

// Checks all the blocks before any message goes, so that an error leaves none in progress.
Blocks blocks_of(const BlockList& list, std::size_t count);
// Returns blocks of the same size as `first`, which follow each other in memory.
Blocks blocks_of(const Data& first, std::size_t count);

inline const Data& block_of(const Blocks& blocks, int rank) { return blocks[static_cast<std::size_t>(rank)]; }

// An all-to-all that packs several blocks together needs this of them.
inline void require_equal_blocks(const Data& outgoing, const Data& incoming) {
  if (outgoing.size() != incoming.size())
    fail(MPI_ERR_TRUNCATE, "the blocks to send and to receive differ in size");
}

// Returns a block for each rank of the communicator, starting with `first`, as one buffer.
inline Data all_blocks(const Data& first, const Comm& comm) {
  return first.slice(0, first.count * comm.peers.size());
}

}  // namespace berth::runtime::mpi
