#pragma once

#include <cstddef>
#include <span>

#include "runtime/mpi/datatypes/data.hpp"

// The standard's portable form of data: big-endian, unpadded, and with sizes of its own.
namespace berth::mpi {

// Calls `visit(basic, count)` for each stretch of one named type in the signature of so many elements.
template <class Visit>
void for_each_basic(const Datatype& type, std::size_t count, const Visit& visit) {
  if (type.size == 0) return;
  if (type.basic != MPI_DATATYPE_NULL) return visit(type.basic, count * type.basic_elements);
  for (; count > 0; --count) {
    for (const Piece& piece : type.pieces) for_each_basic(*piece.type, piece.blocks * piece.length, visit);
  }
}

std::size_t external32_size(const Datatype& type);
void to_external32(const Data& data, std::byte* external);
// Takes as many whole basic elements as there are, and returns the size that they have in memory.
std::size_t from_external32(std::span<const std::byte> external, const Data& data);

}  // namespace berth::mpi
