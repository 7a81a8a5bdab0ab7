#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <vector>

// Where the elements of a Fortran array section are.
namespace berth::runtime::fortran {

// This is how gfortran, since version 8, passes an argument of assumed rank to a procedure that is not
// BIND(C).
struct ArrayDescriptor {
  struct Dimension {
    // The stride is in units of the span.
    std::ptrdiff_t stride;
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;
  };

  std::byte* first_element;
  std::ptrdiff_t offset;
  std::size_t element_bytes;
  int version;
  unsigned char rank;
  unsigned char type;
  short attribute;
  // This exceeds the element's size in an array of one component of a derived type.
  std::ptrdiff_t span;
  // Only the first `rank` of these exist.
  std::array<Dimension, 15> dimensions;
};

// A section as runs of adjacent bytes, which repeat along each axis.
class ArrayLayout {
 public:
  explicit ArrayLayout(const ArrayDescriptor& array);

  bool is_contiguous() const { return axes_.empty(); }
  std::byte* first_element() const { return first_element_; }
  MPI_Aint run_bytes() const { return run_bytes_; }
  MPI_Aint bytes() const;

  // These copy between the section and `bytes()` adjacent bytes.
  void gather(std::byte* packed) const;
  void scatter(const std::byte* packed) const;
  void scatter_changes(const std::byte* packed, const std::byte* original) const;

  // Returns a committed datatype for the first `count` items of the section, where each run is a whole number
  // of items. The section must have that many.
  MPI_Datatype datatype_for(MPI_Count count, MPI_Datatype item, MPI_Aint item_extent) const;

 private:
  struct Axis {
    MPI_Aint count;
    MPI_Aint stride_bytes;
  };

  template <class Visit>
  void for_each_run(Visit visit) const;

  std::byte* first_element_;
  MPI_Aint run_bytes_;
  // The one that varies fastest is first.
  std::vector<Axis> axes_;
};

}  // namespace berth::runtime::fortran
