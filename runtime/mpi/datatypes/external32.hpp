#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/mpi/datatype_engine/data.hpp"

// The standard's portable form of data: big-endian, unpadded, and with sizes of its own.
namespace berth::runtime::mpi {

// Calls `visit(basic, count)` for each run of one named type in the type signature of `count` elements.
template <class Visit>
void for_each_basic(const Datatype& type, std::size_t count, const Visit& visit) {
  struct Level {
    const Datatype* type;
    std::size_t elements_left;
    std::size_t next_component = 0;
  };
  if (type.size == 0) return;
  if (type.basic != MPI_DATATYPE_NULL) return visit(type.basic, count * type.basic_elements);
  for (std::vector<Level> path{{&type, count}}; !path.empty();) {
    Level& level = path.back();
    if (level.elements_left == 0) {
      path.pop_back();
      continue;
    }
    const TypeComponent& component = level.type->components[level.next_component];
    if (++level.next_component == level.type->components.size())
      level = {level.type, level.elements_left - 1};
    const std::size_t elements = component.blocks * component.length;
    if (component.type->basic != MPI_DATATYPE_NULL) {
      visit(component.type->basic, elements * component.type->basic_elements);
    } else {
      path.push_back({component.type.get(), elements});
    }
  }
}

std::size_t external32_size(const Datatype& type);
void to_external32(const Data& data, std::byte* external);
// Takes as many whole basic elements as there are, and returns the size that they have in memory.
std::size_t from_external32(std::span<const std::byte> external, const Data& data);

}  // namespace berth::runtime::mpi
