#include <limits>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/datatypes/build_type.hpp"

namespace berth::runtime::mpi {
namespace {

MPI_Datatype define(TypeContents contents) { return world().datatypes.add(build(std::move(contents))); }

using Numbers = std::vector<MPI_Count>;

// Returns the numbers in `first`, and then `count` items of each array.
template <class... Array>
Numbers joined(Numbers first, MPI_Count count, const Array&... arrays) {
  const auto append = [&](const auto& array) {
    if (count > 0 && !array) fail(MPI_ERR_ARG, "an array is a null pointer");
    for (std::size_t index = 0; index < checked_count(count, "the count"); ++index)
      first.push_back(array[index]);
  };
  (append(arrays), ...);
  return first;
}

template <class Lengths, class Displacements>
TypeContents struct_contents(MPI_Count count, Lengths lengths, Displacements displacements,
                             InputArray<MPI_Datatype> types, CountForm form) {
  TypeContents contents{
      MPI_COMBINER_STRUCT, joined({count}, count, lengths), joined({}, count, displacements), {}, form};
  if (count > 0 && !types) fail(MPI_ERR_ARG, "the array of types is a null pointer");
  for (std::size_t index = 0; index < contents.addresses.size(); ++index)
    contents.types.emplace_back(&datatype_of(types[index]));
  return contents;
}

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

void api::type_contiguous(MPI_Count count, const Datatype& old, MPI_Datatype& made, CountForm form) {
  made = define({MPI_COMBINER_CONTIGUOUS, {count}, {}, {&old}, form});
}

void api::type_vector(MPI_Count count, MPI_Count length, MPI_Count stride, const Datatype& old,
                      MPI_Datatype& made, CountForm form) {
  made = define({MPI_COMBINER_VECTOR, {count, length, stride}, {}, {&old}, form});
}

void api::type_create_hvector(MPI_Count count, MPI_Count length, MPI_Count stride, const Datatype& old,
                              MPI_Datatype& made, CountForm form) {
  made = define({MPI_COMBINER_HVECTOR, {count, length}, {stride}, {&old}, form});
}

void api::type_indexed(MPI_Count count, CountArray lengths, CountArray displacements, const Datatype& old,
                       MPI_Datatype& made, CountForm form) {
  made = define({MPI_COMBINER_INDEXED, joined({count}, count, lengths, displacements), {}, {&old}, form});
}

void api::type_create_hindexed(MPI_Count count, CountArray lengths, CountArray displacements,
                               const Datatype& old, MPI_Datatype& made, CountForm form) {
  made = define({MPI_COMBINER_HINDEXED,
                 joined({count}, count, lengths),
                 joined({}, count, displacements),
                 {&old},
                 form});
}

void api::type_create_indexed_block(MPI_Count count, MPI_Count length, CountArray displacements,
                                    const Datatype& old, MPI_Datatype& made, CountForm form) {
  checked_count(length, "the block length");
  made =
      define({MPI_COMBINER_INDEXED_BLOCK, joined({count, length}, count, displacements), {}, {&old}, form});
}

void api::type_create_hindexed_block(MPI_Count count, MPI_Count length, CountArray displacements,
                                     const Datatype& old, MPI_Datatype& made, CountForm form) {
  checked_count(length, "the block length");
  made =
      define({MPI_COMBINER_HINDEXED_BLOCK, {count, length}, joined({}, count, displacements), {&old}, form});
}

void api::type_create_struct(MPI_Count count, CountArray lengths, CountArray displacements,
                             InputArray<MPI_Datatype> types, MPI_Datatype& made, CountForm form) {
  made = define(struct_contents(count, lengths, displacements, types, form));
}

void api::type_create_subarray(int dimensions, CountArray sizes, CountArray subsizes, CountArray starts,
                               int order, const Datatype& old, MPI_Datatype& made, CountForm form) {
  Numbers integers = joined({dimensions}, dimensions, sizes, subsizes, starts);
  integers.push_back(order);
  made = define({MPI_COMBINER_SUBARRAY, std::move(integers), {}, {&old}, form});
}

void api::type_create_darray(int size, int rank, int dimensions, CountArray sizes,
                             InputArray<int> distributions, InputArray<int> arguments, const int* grid,
                             int order, const Datatype& old, MPI_Datatype& made, CountForm form) {
  Numbers integers = joined({size, rank, dimensions}, dimensions, sizes, distributions, arguments, grid);
  integers.push_back(order);
  made = define({MPI_COMBINER_DARRAY, std::move(integers), {}, {&old}, form});
}

void api::type_create_resized(const Datatype& old, MPI_Count lb, MPI_Count extent, MPI_Datatype& made,
                              CountForm form) {
  made = define({MPI_COMBINER_RESIZED, {}, {lb, extent}, {&old}, form});
}

void api::type_dup(MPI_Datatype old, MPI_Datatype& made) {
  made = define({MPI_COMBINER_DUP, {}, {}, {&datatype_of(old)}});
  copy_type_attributes(old, made);
}

void api::type_create_f90_integer(int range, MPI_Datatype& made) {
  for (const auto& [digits, model] : {std::pair{2, MPI_INTEGER1},
                                      {4, MPI_INTEGER2},
                                      {9, MPI_INTEGER4},
                                      {18, MPI_INTEGER8},
                                      {38, MPI_INTEGER16}}) {
    if (range > digits) continue;
    made = world().datatypes.of_kind({MPI_COMBINER_F90_INTEGER, {range}}, model);
    return;
  }
  reject(MPI_ERR_ARG, "the range", range, "and no integer type has more than 38 digits");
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

void api::type_hvector(int count, int length, MPI_Aint stride, const Datatype& old, MPI_Datatype& made) {
  type_create_hvector(count, length, stride, old, made, CountForm::small);
}

void api::type_hindexed(int count, int* lengths, MPI_Aint* displacements, const Datatype& old,
                        MPI_Datatype& made) {
  made = define(
      {MPI_COMBINER_HINDEXED, joined({count}, count, lengths), joined({}, count, displacements), {&old}});
}

void api::type_struct(int count, int* lengths, MPI_Aint* displacements, InputArray<MPI_Datatype> types,
                      MPI_Datatype& made) {
  made = define(struct_contents(count, lengths, displacements, types, CountForm::small));
}

}  // namespace berth::runtime::mpi
