#include "runtime/mpi/datatypes/build_type.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi {
namespace {

using NewType = boost::intrusive_ptr<Datatype>;

NewType with_bounds(std::vector<TypeComponent> components, MPI_Aint lb, MPI_Aint extent) {
  NewType type = compose(std::move(components));
  set_bounds(*type, lb, extent);
  return type;
}

// If only one length or one type is given, it applies to all blocks. Displacements count in `unit` bytes.
std::vector<TypeComponent> listed(std::span<const MPI_Count> lengths, std::span<const MPI_Aint> displacements,
                                  MPI_Aint unit, const std::vector<TypeRef>& types) {
  std::vector<TypeComponent> components;
  components.reserve(displacements.size());
  for (std::size_t index = 0; index < displacements.size(); ++index) {
    components.push_back({.displacement = displacements[index] * unit,
                          .length = checked_count(lengths[lengths.size() == 1 ? 0 : index], "a block length"),
                          .type = types[types.size() == 1 ? 0 : index]});
  }
  return components;
}

// Builds the type of a subarray or a darray, one dimension at a time, from the fastest outwards.
// `choose(axis, row)` selects the rows of that dimension, and the result gets the extent of all its rows.
template <class Choose>
NewType part_of_array(std::span<const MPI_Count> sizes, MPI_Count order, const TypeRef& element,
                      Choose choose) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    reject(MPI_ERR_ARG, "the order", order, "which is no order");
  if (sizes.empty()) fail(MPI_ERR_DIMS, "an array needs a dimension");
  NewType array;
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    if (sizes[axis] < 1) reject(MPI_ERR_ARG, "a size of the array", sizes[axis], "which is not positive");
    const TypeRef row = array ? array : element;
    array = with_bounds(choose(axis, row), 0, sizes[axis] * row->extent);
  }
  return array;
}

NewType subarray(std::span<const MPI_Count> integers, const TypeRef& element) {
  const auto dimensions = static_cast<std::size_t>(integers[0]);
  const auto list = [&](std::size_t index) { return integers.subspan(1 + index * dimensions, dimensions); };
  return part_of_array(list(0), integers.back(), element, [&](std::size_t axis, const TypeRef& row) {
    const MPI_Count length = list(1)[axis];
    const MPI_Count start = list(2)[axis];
    if (length < 0 || start < 0 || start > list(0)[axis] - length) {
      reject(MPI_ERR_ARG, "a dimension", static_cast<long>(axis),
             "where the subarray does not lie within the array");
    }
    return std::vector<TypeComponent>{
        {.displacement = start * row->extent, .length = static_cast<std::size_t>(length), .type = row}};
  });
}

// Every distribution is block-cyclic, and they differ only in the length of a block, which this returns.
MPI_Aint block_length(MPI_Count distribution, MPI_Count argument, MPI_Aint size, MPI_Aint processes) {
  if (distribution == MPI_DISTRIBUTE_NONE) {
    if (processes != 1)
      reject(MPI_ERR_ARG, "the grid's size", processes, "in a dimension that is not distributed");
    return size;
  }
  if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
    reject(MPI_ERR_ARG, "a distribution", distribution, "which is no distribution");
  const MPI_Aint least = distribution == MPI_DISTRIBUTE_BLOCK ? (size + processes - 1) / processes : 1;
  if (argument == MPI_DISTRIBUTE_DFLT_DARG) return least;
  if (argument < least)
    reject(MPI_ERR_ARG, "a distribution's argument", argument, "too small to deal out the array");
  return argument;
}

NewType distributed_array(std::span<const MPI_Count> integers, const TypeRef& element) {
  const auto dimensions = static_cast<std::size_t>(integers[2]);
  const auto list = [&](std::size_t index) { return integers.subspan(3 + index * dimensions, dimensions); };
  const std::span grid = list(3);
  MPI_Count size = integers[0];
  MPI_Count rank = integers[1];
  if (rank < 0 || rank >= size) reject(MPI_ERR_RANK, "the rank", rank, "outside the grid");
  // The grid is in row-major order, whatever the array's.
  std::vector<MPI_Count> coordinates;
  for (const MPI_Count processes : grid) {
    if (processes < 1 || size % processes != 0) break;
    size /= processes;
    coordinates.push_back(rank / size);
    rank %= size;
  }
  if (size != 1 || coordinates.size() != dimensions)
    reject(MPI_ERR_ARG, "the size", integers[0], "which is not the product of the grid's sizes");

  return part_of_array(list(0), integers.back(), element, [&](std::size_t axis, const TypeRef& row) {
    const MPI_Aint rows = list(0)[axis];
    const MPI_Aint length = block_length(list(1)[axis], list(2)[axis], rows, grid[axis]);
    const MPI_Aint first = coordinates[axis] * length;
    const MPI_Aint period = grid[axis] * length;
    const MPI_Aint whole = first + length > rows ? 0 : (rows - first - length) / period + 1;
    const MPI_Aint rest = first + whole * period;
    return std::vector<TypeComponent>{{first * row->extent, static_cast<std::size_t>(whole),
                                       period * row->extent, static_cast<std::size_t>(length), row},
                                      {.displacement = rest * row->extent,
                                       .length = static_cast<std::size_t>(std::max(0L, rows - rest)),
                                       .type = row}};
  });
}

NewType follow(const TypeContents& contents) {
  const std::span integers(contents.integers);
  const std::span addresses(contents.addresses);
  const auto number = [&](std::size_t index) { return checked_count(integers[index], "a count"); };
  if (contents.combiner == MPI_COMBINER_STRUCT)
    return compose(listed(integers.subspan(1), addresses, 1, contents.types), Padding::to_alignment);
  const TypeRef& old = contents.types.front();
  switch (contents.combiner) {
    case MPI_COMBINER_DUP: return duplicate(*old);
    case MPI_COMBINER_CONTIGUOUS: return compose({{.length = number(0), .type = old}});
    case MPI_COMBINER_VECTOR: return compose({{0, number(0), integers[2] * old->extent, number(1), old}});
    case MPI_COMBINER_HVECTOR: return compose({{0, number(0), addresses[0], number(1), old}});
    case MPI_COMBINER_INDEXED:
      return compose(
          listed(integers.subspan(1, number(0)), integers.last(number(0)), old->extent, contents.types));
    case MPI_COMBINER_INDEXED_BLOCK:
      return compose(listed(integers.subspan(1, 1), integers.subspan(2), old->extent, contents.types));
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK:
      return compose(listed(integers.subspan(1), addresses, 1, contents.types));
    case MPI_COMBINER_SUBARRAY: return subarray(integers, old);
    case MPI_COMBINER_DARRAY: return distributed_array(integers, old);
    case MPI_COMBINER_RESIZED: return with_bounds({{.type = old}}, addresses[0], addresses[1]);
    default: reject(MPI_ERR_INTERN, "the combiner", contents.combiner, "which makes no derived type");
  }
}

}  // namespace

boost::intrusive_ptr<Datatype> build(TypeContents contents) {
  NewType type = follow(contents);
  type->contents = std::move(contents);
  return type;
}

}  // namespace berth::runtime::mpi
