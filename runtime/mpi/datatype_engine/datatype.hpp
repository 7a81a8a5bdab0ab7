#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/mpi/common/handle_table.hpp"
#include "runtime/support/elementwise.hpp"

// datatype_engine/ describes datatypes, and packs and unpacks data. A datatype is a tree: each derived type
// is a list of components, and each component repeats another type. datatypes/ turns MPI's constructors into
// such components.
//
// A message carries the packed form of its data, which is the basic elements side by side. Data::pack() and
// Data::unpack() (data.hpp) can start at any offset of that form, so a long message moves in fragments with
// no state between them. For a dense type they are a memcpy. For any other, data.cpp walks the tree.
namespace berth::runtime::mpi {

struct Datatype;
using TypeRef = boost::intrusive_ptr<const Datatype>;

// A component is like MPI's hvector. It has `blocks` blocks of `length` elements each. The first block is at
// `displacement`, and the others are `stride` bytes apart.
struct TypeComponent {
  MPI_Aint displacement = 0;
  std::size_t blocks = 1;
  MPI_Aint stride = 0;
  std::size_t length = 1;
  TypeRef type;
  // Its offset in the packed form. compose() fills this in.
  std::size_t packed_before = 0;
};

// A constructor and its arguments, as MPI_Type_get_contents lists them. A large-count constructor's are kept
// in the same lists, and datatypes/decoding.cpp sorts them out.
struct TypeContents {
  int combiner = MPI_COMBINER_NAMED;
  std::vector<MPI_Count> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<TypeRef> types;
  CountForm form = CountForm::small;
};

// As a tree, a type takes memory in proportion to its description, and not to its data. A program may nest
// types deeper than any stack allows, so code must check `depth` before it recurses over one.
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
  // The predefined type that it is made of, or one with the same layout and operations. It is
  // MPI_DATATYPE_NULL if there are several, or none.
  MPI_Datatype element = MPI_DATATYPE_NULL;
  // MPI_Type_create_resized set the bounds, here or in a component.
  bool resized = false;
  // MPI-1's MPI_LB or MPI_UB set that bound alone.
  bool has_lb_marker = false;
  bool has_ub_marker = false;
  // One element's data is a single run, in order, from true_lb.
  bool contiguous = true;
  // The data of any number of elements is a single run too, because the extent equals the size.
  bool dense = true;
  bool committed = false;
  // A basic type has no components. No component is empty.
  std::vector<TypeComponent> components;
  // The levels of components below this type.
  std::size_t depth = 0;
  // Returns the kernel of a predefined operation, or null if MPI does not define that for this type. The
  // pointer itself is null if the type has no predefined operations.
  Kernel (*kernel_for)(MPI_Op) = nullptr;
  // The handle of a predefined type. A derived type may have several handles, or none.
  MPI_Datatype predefined = MPI_DATATYPE_NULL;
  // The named type of all its basic elements, if they have the same. Unlike `element`, it is never a
  // pair type, and never one that only has the same layout.
  MPI_Datatype basic = MPI_DATATYPE_NULL;
  TypeContents contents;
  std::string name;
};

// The extent of a struct is padded as a compiler would pad it.
enum class Padding { none, to_alignment };
// Makes a new type, and computes its size and bounds.
boost::intrusive_ptr<Datatype> compose(std::vector<TypeComponent> components,
                                       Padding padding = Padding::none);
void set_bounds(Datatype& type, MPI_Aint lb, MPI_Aint extent);
// Makes a derived type with the same layout and operations, and no name.
boost::intrusive_ptr<Datatype> duplicate(const Datatype& type);

// The table of datatype handles, predefined and derived.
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
  // Returns a handle to give to the program, which must free it unless it is predefined.
  MPI_Datatype handle_for(const TypeRef& type);
  // Returns the predefined type for a Fortran kind, which is made like `model` when it is first asked for.
  MPI_Datatype of_kind(TypeContents contents, MPI_Datatype model);

 private:
  struct Predefined {
    MPI_Datatype handle = MPI_DATATYPE_NULL;
    boost::intrusive_ptr<Datatype> type;
  };

  // The low bits number the predefined types, and the top bit sets the pair types apart.
  static std::size_t slot_of(MPI_Datatype handle) {
    const std::uint32_t bits = number_of(handle);
    return (bits & 0x7F) | (bits >> 31 << 7);
  }

  struct Name {
    MPI_Datatype handle;
    const char* text;
  };

  Datatype& define(Name name, const Datatype& model);
  template <class Value>
  void define(std::initializer_list<Name> names);
  template <class Value>
  void define(std::initializer_list<Name> names, Kernel (*kernels)(MPI_Op));
  template <class Value, class Index>
  void define_pair(Name name, MPI_Datatype value, MPI_Datatype index);

  std::array<Predefined, 256> predefined_;
  HandleTable<boost::intrusive_ptr<Datatype>, MPI_Datatype{0xcc000000}> derived_;
  std::vector<TypeRef> kinds_;
};

}  // namespace berth::runtime::mpi
