#include "runtime/mpi/collectives/schedule/blocks.hpp"

namespace berth::runtime::mpi {

Blocks blocks_of(const BlockList& list, std::size_t count) {
  Blocks blocks;
  if (count == 0) return blocks;
  if (!list.counts || !list.displacements)
    fail(MPI_ERR_ARG, "the array of counts or displacements is a null pointer");
  blocks.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) {
    // With MPI_BOTTOM, a displacement in bytes is the address, and only that can be checked.
    const bool is_absolute = list.types && address_of(list.buffer) == MPI_BOTTOM;
    Data block = checked_data(is_absolute ? pointer_to(list.displacements[rank]) : list.buffer,
                              list.counts[rank], list.types ? list.types[rank] : list.type);
    if (!is_absolute) block.address += list.displacements[rank] * (list.types ? 1 : block.type->extent);
    blocks.push_back(block);
  }
  return blocks;
}

Blocks blocks_of(const Data& first, std::size_t count) {
  Blocks blocks;
  blocks.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) blocks.push_back(first.block(static_cast<int>(rank)));
  return blocks;
}

}  // namespace berth::runtime::mpi
