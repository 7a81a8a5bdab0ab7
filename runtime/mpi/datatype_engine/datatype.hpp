#pragma once

#include <mpi.h>

#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/mpi/common/handle_table.hpp"
#include "runtime/support/elementwise.hpp"

namespace berth::runtime::mpi {

struct Datatype;
using TypeRef = boost::intrusive_ptr<const Datatype>;

// `blocks` runs of `length` elements each, the first at `displacement` and the others `stride` bytes apart.
struct Piece {
  MPI_Aint displacement = 0;
  std::size_t blocks = 1;
  MPI_Aint stride = 0;
  std::size_t length = 1;
  TypeRef type;
  // Its offset in the packed form. compose() fills this in.
  std::size_t packed_before = 0;
};

// A constructor and its arguments, as MPI_Type_get_contents lists them.
struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers{};
  std::vector<MPI_Aint> addresses{};
  std::vector<TypeRef> types{};
};

// A tree, so a type takes memory in proportion to its description and not to its data. A program may nest
// types deeper than any stack allows, so code must not recurse over one without a look at `depth`.
struct Datatype : boost::intrusive_ref_counter<Datatype, boost::thread_unsafe_counter> {
  Datatype() = default;
  Datatype(const Datatype&) = default;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype();

  std::size_t size = 0;
  MPI_Aint lb = 0;
  MPI_Aint extent = 0;
  MPI_Aint true_lb = 0;
  MPI_Aint true_extent = 0;
  std::size_t alignment = 1;
  std::size_t basic_elements = 0;
  // The predefined type that it is made of, or one just like it. MPI_DATATYPE_NULL if there are several, or
  // none.
  MPI_Datatype element = MPI_DATATYPE_NULL;
  // MPI_Type_create_resized set the bounds, here or in a piece.
  bool resized = false;
  // MPI-1's MPI_LB or MPI_UB set that bound alone.
  bool has_lb_marker = false;
  bool has_ub_marker = false;
  // One element's data is a single run, in order, from true_lb.
  bool contiguous = true;
  // So is that of any number of elements.
  bool dense = true;
  bool committed = false;
  // Empty for a basic type. No piece is empty.
  std::vector<Piece> pieces;
  // The levels of pieces below this type.
  std::size_t depth = 0;
  // Null, or the kernel for each predefined operation. That is null in turn where MPI does not define it.
  Kernel (*kernel_for)(MPI_Op) = nullptr;
  // Only a predefined type has a handle for good.
  MPI_Datatype predefined = MPI_DATATYPE_NULL;
  // The named type of all its basic elements, if they have the same. Unlike `element`, never a pair, and
  // never one that is only alike.
  MPI_Datatype basic = MPI_DATATYPE_NULL;
  Recipe recipe;
  std::string name;
};

// A new type, with its size and bounds worked out. A struct is padded as a compiler would pad it.
enum class Padding { none, to_alignment };
boost::intrusive_ptr<Datatype> compose(std::vector<Piece> pieces, Padding padding = Padding::none);
void set_bounds(Datatype& type, MPI_Aint lb, MPI_Aint extent);
// A derived type with the same layout and operations, and no name.
boost::intrusive_ptr<Datatype> duplicate(const Datatype& type);

class Datatypes {
 public:
  Datatypes();

  Datatype* find(MPI_Datatype handle) const {
    const Predefined& predefined = predefined_[slot_of(handle)];
    if (predefined.handle == handle) return predefined.type.get();
    const auto* const derived = derived_.find(handle);
    return derived != nullptr ? derived->get() : nullptr;
  }

  MPI_Datatype add(boost::intrusive_ptr<Datatype> type) { return derived_.add(std::move(type)).handle; }
  void remove(MPI_Datatype handle);
  // For a type that goes back to the program, which must free it unless it is predefined.
  MPI_Datatype handle_for(const TypeRef& type);
  // The predefined type for a Fortran kind, which is made like `model` when it is first asked for.
  MPI_Datatype of_kind(Recipe recipe, MPI_Datatype model);

 private:
  struct Predefined {
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    boost::intrusive_ptr<Datatype> type;
  };

  // The low bits number the predefined types, and the top bit sets the pair types apart.
  static std::size_t slot_of(MPI_Datatype handle) {
    const auto bits = static_cast<std::uint32_t>(handle);
    return (bits & 0x7F) | (bits >> 31 << 7);
  }

  struct Name {
    MPI_Datatype handle;
    const char* text;
  };

  Datatype& define(Name name, const Datatype& model);
  template <class Value>
  void define(std::initializer_list<Name> names);
  template <class Value, class Index>
  void define_pair(Name name, MPI_Datatype value, MPI_Datatype index);

  std::array<Predefined, 256> predefined_;
  HandleTable<boost::intrusive_ptr<Datatype>, 0xcc000000> derived_;
  std::vector<TypeRef> kinds_;
};

}  // namespace berth::runtime::mpi
