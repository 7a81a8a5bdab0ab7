#include "runtime/mpi/collectives/schedule/blocks.hpp"

namespace berth::runtime::mpi {

Blocks blocks_of(const BlockList& list, std::size_t count) {
  Blocks blocks;
  if (count == 0) return blocks;
  required(list.counts, "the array of counts");
  if (list.wide_displacements == nullptr) required(list.displacements, "the array of displacements");
  blocks.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) {
    Data block =
        checked_data(list.buffer, list.counts[rank], list.types != nullptr ? list.types[rank] : list.type);
    const MPI_Aint displacement =
        list.wide_displacements != nullptr ? list.wide_displacements[rank] : list.displacements[rank];
    block.address += displacement * (list.types != nullptr ? 1 : block.type->extent);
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
