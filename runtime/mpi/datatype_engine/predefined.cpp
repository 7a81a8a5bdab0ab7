#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/mpi/datatype_engine/datatype.hpp"
#include "runtime/mpi/datatype_engine/kernels.hpp"

// The table of types, and those that are in it from the start.
namespace berth::runtime::mpi {

Datatype& Datatypes::define(Name name, const Datatype& model) {
  const boost::intrusive_ptr<Datatype> type(new Datatype(model));
  type->predefined = name.handle;
  type->name = name.text;
  type->committed = true;
  predefined_[slot_of(name.handle)] = {name.handle, type};
  return *predefined_[slot_of(name.handle)].type;
}

template <class Value>
void Datatypes::define(std::initializer_list<Name> names) {
  define<Value>(names, kernel_for<Value>);
}

template <class Value>
void Datatypes::define(std::initializer_list<Name> names, Kernel (*kernels)(MPI_Op)) {
  Datatype model;
  model.size = sizeof(Value);
  model.extent = model.true_extent = sizeof(Value);
  model.alignment = alignof(Value);
  model.basic_elements = 1;
  model.element = names.begin()->handle;
  model.kernel_for = kernels;
  for (const Name name : names) define(name, model).basic = name.handle;
}

template <class Value, class Index>
void Datatypes::define_pair(Name name, MPI_Datatype value, MPI_Datatype index) {
  using Pair = Located<Value, Index>;
  Datatype& type = define(
      name, *compose({{.type = find(value)}, {.displacement = offsetof(Pair, index), .type = find(index)}},
                     Padding::to_alignment));
  type.element = name.handle;
  type.kernel_for = pair_kernel_for<Pair>;
}

#define NAMED(handle) (Name{handle, #handle})
Datatypes::Datatypes() {
  define<Byte>({NAMED(MPI_BYTE)});
  define<Opaque>({NAMED(MPI_PACKED)});
  define<bool>({NAMED(MPI_C_BOOL), NAMED(MPI_CXX_BOOL)});
  // gfortran's LOGICAL is an integer that is 0 or 1.
  define<std::int8_t>({NAMED(MPI_LOGICAL1)}, logical_kernel_for<std::int8_t>);
  define<std::int16_t>({NAMED(MPI_LOGICAL2)}, logical_kernel_for<std::int16_t>);
  define<std::int32_t>({NAMED(MPI_LOGICAL), NAMED(MPI_LOGICAL4)}, logical_kernel_for<std::int32_t>);
  define<std::int64_t>({NAMED(MPI_LOGICAL8)}, logical_kernel_for<std::int64_t>);
  define<Int128>({NAMED(MPI_LOGICAL16)}, logical_kernel_for<Int128>);
  define<Int128>({NAMED(MPI_INTEGER16)});
  define<Float16>({NAMED(MPI_REAL2), NAMED(MPIX_C_FLOAT16)});
  define<BFloat16>({NAMED(MPIX_BFLOAT16)});
  define<Complex<Float16>>({NAMED(MPI_COMPLEX4)});
  define<char>({NAMED(MPI_CHAR), NAMED(MPI_CHARACTER)});
  define<std::int8_t>({NAMED(MPI_SIGNED_CHAR), NAMED(MPI_INT8_T), NAMED(MPI_INTEGER1)});
  define<std::int16_t>({NAMED(MPI_SHORT), NAMED(MPI_INT16_T), NAMED(MPI_INTEGER2)});
  define<std::int32_t>(
      {NAMED(MPI_INT), NAMED(MPI_INT32_T), NAMED(MPI_INTEGER), NAMED(MPI_INTEGER4), NAMED(MPI_WCHAR)});
  define<std::int64_t>({NAMED(MPI_LONG), NAMED(MPI_LONG_LONG_INT), NAMED(MPI_INT64_T), NAMED(MPI_INTEGER8),
                        NAMED(MPI_AINT), NAMED(MPI_OFFSET), NAMED(MPI_COUNT)});
  define<std::uint8_t>({NAMED(MPI_UNSIGNED_CHAR), NAMED(MPI_UINT8_T)});
  define<std::uint16_t>({NAMED(MPI_UNSIGNED_SHORT), NAMED(MPI_UINT16_T)});
  define<std::uint32_t>({NAMED(MPI_UNSIGNED), NAMED(MPI_UINT32_T)});
  define<std::uint64_t>({NAMED(MPI_UNSIGNED_LONG), NAMED(MPI_UNSIGNED_LONG_LONG), NAMED(MPI_UINT64_T)});
  define<float>({NAMED(MPI_FLOAT), NAMED(MPI_REAL), NAMED(MPI_REAL4)});
  define<double>({NAMED(MPI_DOUBLE), NAMED(MPI_DOUBLE_PRECISION), NAMED(MPI_REAL8)});
  define<long double>({NAMED(MPI_LONG_DOUBLE)});
  define<Quad>({NAMED(MPI_REAL16)});
  define<std::complex<float>>({{MPI_C_COMPLEX, "MPI_C_COMPLEX"},
                               NAMED(MPI_CXX_FLOAT_COMPLEX),
                               NAMED(MPI_COMPLEX),
                               NAMED(MPI_COMPLEX8)});
  define<std::complex<double>>({NAMED(MPI_C_DOUBLE_COMPLEX), NAMED(MPI_CXX_DOUBLE_COMPLEX),
                                NAMED(MPI_DOUBLE_COMPLEX), NAMED(MPI_COMPLEX16)});
  define<std::complex<long double>>({NAMED(MPI_C_LONG_DOUBLE_COMPLEX), NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX)});
  define<Complex<Quad>>({NAMED(MPI_COMPLEX32)});
  define_pair<int, int>(NAMED(MPI_2INT), MPI_INT, MPI_INT);
  define_pair<int, int>(NAMED(MPI_2INTEGER), MPI_INT, MPI_INT);
  define_pair<float, float>(NAMED(MPI_2REAL), MPI_FLOAT, MPI_FLOAT);
  define_pair<double, double>(NAMED(MPI_2DOUBLE_PRECISION), MPI_DOUBLE, MPI_DOUBLE);
  define_pair<short, int>(NAMED(MPI_SHORT_INT), MPI_SHORT, MPI_INT);
  define_pair<long, int>(NAMED(MPI_LONG_INT), MPI_LONG, MPI_INT);
  define_pair<float, int>(NAMED(MPI_FLOAT_INT), MPI_FLOAT, MPI_INT);
  define_pair<double, int>(NAMED(MPI_DOUBLE_INT), MPI_DOUBLE, MPI_INT);
  define_pair<long double, int>(NAMED(MPI_LONG_DOUBLE_INT), MPI_LONG_DOUBLE, MPI_INT);
  define(NAMED(MPI_LB), *compose({})).has_lb_marker = true;
  define(NAMED(MPI_UB), *compose({})).has_ub_marker = true;
}
#undef NAMED

void Datatypes::remove(MPI_Datatype handle) {
  const auto* const type = derived_.find(handle);
  if (type == nullptr || (*type)->predefined != MPI_DATATYPE_NULL)
    fail(MPI_ERR_TYPE, "only a derived datatype can be freed");
  derived_.remove(handle);
}

MPI_Datatype Datatypes::handle_for(const TypeRef& type) {
  return type->predefined != MPI_DATATYPE_NULL ? type->predefined
                                               : add(boost::const_pointer_cast<Datatype>(type));
}

MPI_Datatype Datatypes::of_kind(TypeContents contents, MPI_Datatype model) {
  for (const TypeRef& kind : kinds_) {
    if (kind->contents.combiner == contents.combiner && kind->contents.integers == contents.integers)
      return kind->predefined;
  }
  const auto type = duplicate(*find(model));
  type->contents = std::move(contents);
  type->predefined = add(type);
  kinds_.emplace_back(type);
  return type->predefined;
}

}  // namespace berth::runtime::mpi
