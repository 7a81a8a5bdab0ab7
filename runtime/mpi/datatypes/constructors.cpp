#include "runtime/mpi/api.hpp"

namespace berth::mpi {
namespace {

MPI_Datatype define(std::vector<Piece> pieces, Padding padding = Padding::none) {
  return world().datatypes.add(compose(std::move(pieces), padding));
}

// `length(index)` elements at each displacement, which counts in `unit` bytes.
template <class Displacement, class Length>
std::vector<Piece> listed(std::size_t count, Length length, const Displacement* displacements, MPI_Aint unit,
                          const Datatype* type) {
  if (count > 0) required(displacements, "the array of displacements");
  std::vector<Piece> pieces;
  pieces.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    pieces.push_back({.displacement = displacements[index] * unit, .length = length(index), .type = type});
  }
  return pieces;
}

auto each_of(std::span<const int> lengths) {
  return [lengths](std::size_t index) { return checked_count(lengths[index], "a block length"); };
}

auto always(std::size_t length) {
  return [length](std::size_t /*index*/) { return length; };
}

boost::intrusive_ptr<Datatype> resized(Piece piece, MPI_Aint lb, MPI_Aint extent) {
  auto type = compose({std::move(piece)});
  set_bounds(*type, lb, extent);
  return type;
}

}  // namespace

void api::type_contiguous(std::size_t count, const Datatype& old, MPI_Datatype& made) {
  made = define({{.length = count, .type = &old}});
}

void api::type_vector(std::size_t count, std::size_t length, int stride, const Datatype& old,
                      MPI_Datatype& made) {
  type_create_hvector(count, length, stride * old.extent, old, made);
}

void api::type_create_hvector(std::size_t count, std::size_t length, MPI_Aint stride, const Datatype& old,
                              MPI_Datatype& made) {
  made = define({{.blocks = count, .stride = stride, .length = length, .type = &old}});
}

void api::type_indexed(std::span<const int> lengths, const int* displacements, const Datatype& old,
                       MPI_Datatype& made) {
  made = define(listed(lengths.size(), each_of(lengths), displacements, old.extent, &old));
}

void api::type_create_hindexed(std::span<const int> lengths, const MPI_Aint* displacements,
                               const Datatype& old, MPI_Datatype& made) {
  made = define(listed(lengths.size(), each_of(lengths), displacements, 1, &old));
}

void api::type_create_indexed_block(std::size_t count, std::size_t length, const int* displacements,
                                    const Datatype& old, MPI_Datatype& made) {
  made = define(listed(count, always(length), displacements, old.extent, &old));
}

void api::type_create_hindexed_block(std::size_t count, std::size_t length, const MPI_Aint* displacements,
                                     const Datatype& old, MPI_Datatype& made) {
  made = define(listed(count, always(length), displacements, 1, &old));
}

void api::type_create_struct(std::span<const int> lengths, const MPI_Aint* displacements,
                             const MPI_Datatype* types, MPI_Datatype& made) {
  if (!lengths.empty()) required(types, "the array of types");
  std::vector<Piece> pieces = listed(lengths.size(), each_of(lengths), displacements, 1, nullptr);
  for (std::size_t index = 0; index < pieces.size(); ++index) pieces[index].type = &datatype_of(types[index]);
  made = define(std::move(pieces), Padding::to_alignment);
}

void api::type_create_subarray(std::span<const int> sizes, const int* subsizes, const int* starts, int order,
                               const Datatype& old, MPI_Datatype& made) {
  if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
    reject(MPI_ERR_ARG, "the order", order, "which is no order");
  if (sizes.empty()) fail(MPI_ERR_DIMS, "a subarray needs a dimension");
  required(subsizes, "the array of subsizes");
  required(starts, "the array of starts");
  // From the fastest dimension outwards, each is a run of the one before, with the whole row's extent.
  boost::intrusive_ptr<Datatype> array;
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_C ? sizes.size() - 1 - step : step;
    if (sizes[axis] < 1 || subsizes[axis] < 0 || starts[axis] < 0 ||
        starts[axis] > sizes[axis] - subsizes[axis]) {
      reject(MPI_ERR_ARG, "a dimension", static_cast<long>(axis),
             "where the subarray does not lie within the array");
    }
    const Datatype& row = array ? *array : old;
    array = resized({.displacement = starts[axis] * row.extent,
                     .length = static_cast<std::size_t>(subsizes[axis]),
                     .type = &row},
                    0, sizes[axis] * row.extent);
  }
  made = world().datatypes.add(array);
}

void api::type_create_resized(const Datatype& old, MPI_Aint lb, MPI_Aint extent, MPI_Datatype& made) {
  made = world().datatypes.add(resized({.type = &old}, lb, extent));
}

void api::type_dup(MPI_Datatype old, MPI_Datatype& made) {
  made = world().datatypes.add(new Datatype(datatype_of(old)));
  copy_type_attributes(old, made);
}

void api::type_commit(MPI_Datatype& type) { datatype_of(type).committed = true; }

void api::type_free(MPI_Datatype& type) {
  erase_type_attributes(type);
  world().datatypes.remove(type);
  type = MPI_DATATYPE_NULL;
}

}  // namespace berth::mpi
