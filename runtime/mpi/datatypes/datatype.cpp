#include "runtime/mpi/datatypes/datatype.hpp"

#include <algorithm>
#include <limits>

#include "runtime/mpi/collectives/kernels.hpp"

namespace berth::mpi {
namespace {

class Bounds {
 public:
  // Takes in every element of the piece, each of which spans `extent` bytes from `lb`.
  void include(const Piece& piece, MPI_Aint lb, MPI_Aint extent) {
    const MPI_Aint last_block = static_cast<MPI_Aint>(piece.blocks - 1) * piece.stride;
    const MPI_Aint last_element = static_cast<MPI_Aint>(piece.length - 1) * piece.type->extent;
    const MPI_Aint first = piece.displacement + lb;
    low_ = std::min(low_, first + std::min(0L, last_block) + std::min(0L, last_element));
    high_ = std::max(high_, first + extent + std::max(0L, last_block) + std::max(0L, last_element));
    empty_ = false;
  }

  bool empty() const { return empty_; }
  MPI_Aint low() const { return empty_ ? 0 : low_; }
  MPI_Aint extent() const { return empty_ ? 0 : high_ - low_; }

 private:
  MPI_Aint low_ = std::numeric_limits<MPI_Aint>::max();
  MPI_Aint high_ = std::numeric_limits<MPI_Aint>::min();
  bool empty_ = true;
};

bool is_one_run(const Piece& piece) {
  const Datatype& type = *piece.type;
  return (piece.length == 1 ? type.contiguous : type.dense) &&
         (piece.blocks == 1 || piece.stride == static_cast<MPI_Aint>(piece.length * type.size));
}

}  // namespace

boost::intrusive_ptr<Datatype> compose(std::vector<Piece> pieces, Padding padding) {
  boost::intrusive_ptr<Datatype> whole(new Datatype);
  Bounds natural;
  Bounds marked;
  Bounds data;
  for (Piece& piece : pieces) {
    const Datatype& type = *piece.type;
    if (piece.blocks == 0 || piece.length == 0) continue;
    if (type.resized) marked.include(piece, type.lb, type.extent);
    if (type.size == 0) continue;
    const bool adjoins = data.empty() || piece.displacement + type.true_lb == data.low() + data.extent();
    whole->contiguous = whole->contiguous && adjoins && is_one_run(piece);
    natural.include(piece, type.lb, type.extent);
    data.include(piece, type.true_lb, type.true_extent);

    std::size_t size = 0;
    piece.packed_before = whole->size;
    if (__builtin_mul_overflow(piece.blocks * piece.length, type.size, &size) ||
        __builtin_add_overflow(size, piece.packed_before, &whole->size)) {
      fail(MPI_ERR_TYPE, "the type's size is more than an address can hold");
    }
    whole->basic_elements += piece.blocks * piece.length * type.basic_elements;
    whole->alignment = std::max(whole->alignment, type.alignment);
    whole->element =
        whole->pieces.empty() || whole->element == type.element ? type.element : MPI_DATATYPE_NULL;
    whole->pieces.push_back(std::move(piece));
  }
  whole->true_lb = data.low();
  whole->true_extent = data.extent();
  const auto alignment = static_cast<MPI_Aint>(padding == Padding::to_alignment ? whole->alignment : 1);
  const MPI_Aint padded = (natural.extent() + alignment - 1) / alignment * alignment;
  set_bounds(*whole, marked.empty() ? natural.low() : marked.low(),
             marked.empty() ? padded : marked.extent());
  whole->resized = !marked.empty();
  return whole;
}

void set_bounds(Datatype& type, MPI_Aint lb, MPI_Aint extent) {
  type.lb = lb;
  type.extent = extent;
  type.resized = true;
  type.dense = type.contiguous && extent == static_cast<MPI_Aint>(type.size);
}

template <class Value>
void Datatypes::define(std::initializer_list<MPI_Datatype> handles) {
  boost::intrusive_ptr<Datatype> type(new Datatype);
  type->size = sizeof(Value);
  type->extent = type->true_extent = sizeof(Value);
  type->alignment = alignof(Value);
  type->basic_elements = 1;
  type->element = *handles.begin();
  type->committed = true;
  type->kernel_for = kernel_for<Value>;
  for (const MPI_Datatype handle : handles) predefined_[slot_of(handle)] = {handle, type};
}

template <class Value, class Index>
void Datatypes::define_pair(MPI_Datatype handle, MPI_Datatype value, MPI_Datatype index) {
  using Pair = Located<Value, Index>;
  const auto type =
      compose({{.type = find(value)}, {.displacement = offsetof(Pair, index), .type = find(index)}},
              Padding::to_alignment);
  type->committed = true;
  type->element = handle;
  type->kernel_for = pair_kernel_for<Pair>;
  predefined_[slot_of(handle)] = {handle, type};
}

Datatypes::Datatypes() {
  define<Byte>({MPI_BYTE});
  define<Opaque>({MPI_PACKED});
  define<bool>({MPI_C_BOOL, MPI_CXX_BOOL});
  define<FortranLogical>({MPI_LOGICAL});
  define<char>({MPI_CHAR, MPI_CHARACTER});
  define<std::int8_t>({MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INTEGER1});
  define<std::int16_t>({MPI_SHORT, MPI_INT16_T, MPI_INTEGER2});
  define<std::int32_t>({MPI_INT, MPI_INT32_T, MPI_INTEGER, MPI_INTEGER4, MPI_WCHAR});
  define<std::int64_t>({MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_INTEGER8, MPI_AINT, MPI_OFFSET, MPI_COUNT});
  define<std::uint8_t>({MPI_UNSIGNED_CHAR, MPI_UINT8_T});
  define<std::uint16_t>({MPI_UNSIGNED_SHORT, MPI_UINT16_T});
  define<std::uint32_t>({MPI_UNSIGNED, MPI_UINT32_T});
  define<std::uint64_t>({MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T});
  define<float>({MPI_FLOAT, MPI_REAL, MPI_REAL4});
  define<double>({MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8});
  define<long double>({MPI_LONG_DOUBLE});
  define<Quad>({MPI_REAL16});
  define<std::complex<float>>({MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8});
  define<std::complex<double>>(
      {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16});
  define<std::complex<long double>>({MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX});
  define<QuadComplex>({MPI_COMPLEX32});
  define_pair<int, int>(MPI_2INT, MPI_INT, MPI_INT);
  define_pair<int, int>(MPI_2INTEGER, MPI_INT, MPI_INT);
  define_pair<float, float>(MPI_2REAL, MPI_FLOAT, MPI_FLOAT);
  define_pair<double, double>(MPI_2DOUBLE_PRECISION, MPI_DOUBLE, MPI_DOUBLE);
  define_pair<short, int>(MPI_SHORT_INT, MPI_SHORT, MPI_INT);
  define_pair<long, int>(MPI_LONG_INT, MPI_LONG, MPI_INT);
  define_pair<float, int>(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT);
  define_pair<double, int>(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT);
  define_pair<long double, int>(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT);
}

void Datatypes::remove(MPI_Datatype handle) {
  if (derived_.find(handle) == nullptr) fail(MPI_ERR_TYPE, "only a derived datatype can be freed");
  derived_.remove(handle);
}

}  // namespace berth::mpi
