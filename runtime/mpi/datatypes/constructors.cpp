#include <limits>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/datatypes/build_type.hpp"

namespace berth::runtime::mpi {
namespace {

MPI_Datatype define(TypeContents contents) { return world().datatypes.add(build(std::move(contents))); }

// Returns the items of `first`, and then `count` items of each array.
template <class Item>
std::vector<Item> joined(std::vector<Item> first, std::size_t count,
                         std::initializer_list<const Item*> arrays) {
  for (const Item* const array : arrays) {
    if (count > 0) first.insert(first.end(), &required(array, "an array"), array + count);
  }
  return first;
}

// The program gave each count as an int, so it fits.
int as_given(std::size_t count) { return static_cast<int>(count); }

// One of the kinds that Fortran's selected_real_kind chooses among.
struct RealKind {
  int precision;
  int range;
  MPI_Datatype real;
  MPI_Datatype complex;
};

RealKind real_kind(int precision, int range) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
    fail(MPI_ERR_ARG, "a precision or a range is needed");
  for (const RealKind kind :
       {RealKind{6, 37, MPI_REAL4, MPI_COMPLEX8},
        {15, 307, MPI_REAL8, MPI_COMPLEX16},
        {std::numeric_limits<long double>::digits10, 4931, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
        {33, 4931, MPI_REAL16, MPI_COMPLEX32}}) {
    if (precision <= kind.precision && range <= kind.range) return kind;
  }
  fail(MPI_ERR_ARG, "no kind of real has more than 33 digits, or a range above 4931");
}

}  // namespace

void api::type_contiguous(std::size_t count, const Datatype& old, MPI_Datatype& made) {
  made = define({MPI_COMBINER_CONTIGUOUS, {as_given(count)}, {}, {&old}});
}

void api::type_vector(std::size_t count, std::size_t length, int stride, const Datatype& old,
                      MPI_Datatype& made) {
  made = define({MPI_COMBINER_VECTOR, {as_given(count), as_given(length), stride}, {}, {&old}});
}

void api::type_create_hvector(std::size_t count, std::size_t length, MPI_Aint stride, const Datatype& old,
                              MPI_Datatype& made) {
  made = define({MPI_COMBINER_HVECTOR, {as_given(count), as_given(length)}, {stride}, {&old}});
}

void api::type_indexed(std::span<const int> lengths, const int* displacements, const Datatype& old,
                       MPI_Datatype& made) {
  const std::size_t count = lengths.size();
  made = define(
      {MPI_COMBINER_INDEXED, joined({as_given(count)}, count, {lengths.data(), displacements}), {}, {&old}});
}

void api::type_create_hindexed(std::span<const int> lengths, const MPI_Aint* displacements,
                               const Datatype& old, MPI_Datatype& made) {
  const std::size_t count = lengths.size();
  made = define({MPI_COMBINER_HINDEXED,
                 joined({as_given(count)}, count, {lengths.data()}),
                 joined({}, count, {displacements}),
                 {&old}});
}

void api::type_create_indexed_block(std::size_t count, std::size_t length, const int* displacements,
                                    const Datatype& old, MPI_Datatype& made) {
  made = define({MPI_COMBINER_INDEXED_BLOCK,
                 joined({as_given(count), as_given(length)}, count, {displacements}),
                 {},
                 {&old}});
}

void api::type_create_hindexed_block(std::size_t count, std::size_t length, const MPI_Aint* displacements,
                                     const Datatype& old, MPI_Datatype& made) {
  made = define({MPI_COMBINER_HINDEXED_BLOCK,
                 {as_given(count), as_given(length)},
                 joined({}, count, {displacements}),
                 {&old}});
}

void api::type_create_struct(std::span<const int> lengths, const MPI_Aint* displacements,
                             const MPI_Datatype* types, MPI_Datatype& made) {
  const std::size_t count = lengths.size();
  TypeContents contents{MPI_COMBINER_STRUCT, joined({as_given(count)}, count, {lengths.data()}),
                        joined({}, count, {displacements})};
  for (const MPI_Datatype type : joined({}, count, {types})) contents.types.emplace_back(&datatype_of(type));
  made = define(std::move(contents));
}

void api::type_create_subarray(std::span<const int> sizes, const int* subsizes, const int* starts, int order,
                               const Datatype& old, MPI_Datatype& made) {
  std::vector integers = joined({as_given(sizes.size())}, sizes.size(), {sizes.data(), subsizes, starts});
  integers.push_back(order);
  made = define({MPI_COMBINER_SUBARRAY, std::move(integers), {}, {&old}});
}

void api::type_create_darray(int size, int rank, std::span<const int> sizes, const int* distributions,
                             const int* arguments, const int* grid, int order, const Datatype& old,
                             MPI_Datatype& made) {
  std::vector integers = joined({size, rank, as_given(sizes.size())}, sizes.size(),
                                {sizes.data(), distributions, arguments, grid});
  integers.push_back(order);
  made = define({MPI_COMBINER_DARRAY, std::move(integers), {}, {&old}});
}

void api::type_create_resized(const Datatype& old, MPI_Aint lb, MPI_Aint extent, MPI_Datatype& made) {
  made = define({MPI_COMBINER_RESIZED, {}, {lb, extent}, {&old}});
}

void api::type_dup(MPI_Datatype old, MPI_Datatype& made) {
  made = define({MPI_COMBINER_DUP, {}, {}, {&datatype_of(old)}});
  copy_type_attributes(old, made);
}

void api::type_create_f90_integer(int range, MPI_Datatype& made) {
  for (const auto& [digits, model] :
       {std::pair{2, MPI_INTEGER1}, {4, MPI_INTEGER2}, {9, MPI_INTEGER4}, {18, MPI_INTEGER8}}) {
    if (range > digits) continue;
    made = world().datatypes.of_kind({MPI_COMBINER_F90_INTEGER, {range}}, model);
    return;
  }
  reject(MPI_ERR_ARG, "the range", range, "and no integer type has more than 18 digits");
}

void api::type_create_f90_real(int precision, int range, MPI_Datatype& made) {
  made = world().datatypes.of_kind({MPI_COMBINER_F90_REAL, {precision, range}},
                                   real_kind(precision, range).real);
}

void api::type_create_f90_complex(int precision, int range, MPI_Datatype& made) {
  made = world().datatypes.of_kind({MPI_COMBINER_F90_COMPLEX, {precision, range}},
                                   real_kind(precision, range).complex);
}

void api::type_commit(MPI_Datatype& type) { datatype_of(type).committed = true; }

void api::type_free(MPI_Datatype& type) {
  if (datatype_of(type).predefined == MPI_DATATYPE_NULL) erase_type_attributes(type);
  world().datatypes.remove(type);
  type = MPI_DATATYPE_NULL;
}

void api::type_hvector(std::size_t count, std::size_t length, MPI_Aint stride, const Datatype& old,
                       MPI_Datatype& made) {
  type_create_hvector(count, length, stride, old, made);
}

void api::type_hindexed(int count, int* lengths, MPI_Aint* displacements, const Datatype& old,
                        MPI_Datatype& made) {
  type_create_hindexed(checked_span(lengths, count, "count"), displacements, old, made);
}

void api::type_struct(int count, int* lengths, MPI_Aint* displacements, MPI_Datatype* types,
                      MPI_Datatype& made) {
  type_create_struct(checked_span(lengths, count, "count"), displacements, types, made);
}

}  // namespace berth::runtime::mpi
