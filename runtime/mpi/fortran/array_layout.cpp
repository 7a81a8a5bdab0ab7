#include "runtime/mpi/fortran/array_layout.hpp"

#include <cstring>

namespace berth::runtime::fortran {

ArrayLayout::ArrayLayout(const ArrayDescriptor& array)
    : first_element_(array.first_element), run_bytes_(static_cast<MPI_Aint>(array.element_bytes)) {
  // An array that is not allocated has no bounds.
  if (array.rank == 0 || first_element_ == nullptr || run_bytes_ == 0) return;
  const MPI_Aint span = array.span > 0 ? array.span : run_bytes_;
  for (std::size_t each = 0; each < array.rank; ++each) {
    const auto& [stride, lower_bound, upper_bound] = array.dimensions[each];
    const Axis axis{upper_bound - lower_bound + 1, stride * span};
    // The array is empty, or of assumed size.
    if (axis.count <= 0) {
      axes_.clear();
      return;
    }
    if (axes_.empty() && axis.stride_bytes == run_bytes_) {
      run_bytes_ *= axis.count;
    } else if (axis.count > 1) {
      axes_.push_back(axis);
    }
  }
}

MPI_Aint ArrayLayout::bytes() const {
  MPI_Aint total = run_bytes_;
  for (const Axis& axis : axes_) total *= axis.count;
  return total;
}

// The visitor gets each run, and the run's offset in the packed form.
template <class Visit>
void ArrayLayout::for_each_run(Visit visit) const {
  std::vector<MPI_Aint> indices(axes_.size());
  const MPI_Aint total = bytes();
  MPI_Aint run = 0;
  for (MPI_Aint offset = 0; offset < total; offset += run_bytes_) {
    visit(first_element_ + run, offset);
    for (std::size_t each = 0; each < axes_.size(); ++each) {
      run += axes_[each].stride_bytes;
      if (++indices[each] < axes_[each].count) break;
      run -= axes_[each].count * axes_[each].stride_bytes;
      indices[each] = 0;
    }
  }
}

void ArrayLayout::gather(std::byte* packed) const {
  for_each_run([&](const std::byte* run, MPI_Aint offset) {
    std::memcpy(packed + offset, run, static_cast<std::size_t>(run_bytes_));
  });
}

void ArrayLayout::scatter(const std::byte* packed) const {
  for_each_run([&](std::byte* run, MPI_Aint offset) {
    std::memcpy(run, packed + offset, static_cast<std::size_t>(run_bytes_));
  });
}

void ArrayLayout::scatter_changes(const std::byte* packed, const std::byte* original) const {
  for_each_run([&](std::byte* run, MPI_Aint offset) {
    for (MPI_Aint each = 0; each < run_bytes_; ++each) {
      if (packed[offset + each] != original[offset + each]) run[each] = packed[offset + each];
    }
  });
}

// The count need not fill the section. It is then so many whole planes, so many whole columns of the next
// plane, and so on down to single items, and the datatype is a struct of those pieces.
MPI_Datatype ArrayLayout::datatype_for(MPI_Count count, MPI_Datatype item, MPI_Aint item_extent) const {
  std::vector<Axis> axes = axes_;
  axes.insert(axes.begin(), Axis{run_bytes_ / item_extent, item_extent});
  // One step along each axis covers this datatype, which has so many items.
  std::vector<MPI_Datatype> steps(axes.size(), item);
  std::vector<MPI_Count> items(axes.size(), 1);
  const auto along = [&](std::size_t axis, MPI_Count length) {
    MPI_Datatype made = MPI_DATATYPE_NULL;
    PMPI_Type_create_hvector_c(length, 1, axes[axis].stride_bytes, steps[axis], &made);
    return made;
  };
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    steps[axis] = along(axis - 1, axes[axis - 1].count);
    items[axis] = items[axis - 1] * axes[axis - 1].count;
  }

  std::vector<MPI_Datatype> pieces;
  std::vector<MPI_Aint> displacements;
  MPI_Aint next = 0;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    const MPI_Count length = count / items[axis];
    if (length == 0) continue;
    pieces.push_back(along(axis, length));
    displacements.push_back(next);
    next += length * axes[axis].stride_bytes;
    count %= items[axis];
  }

  MPI_Datatype whole = MPI_DATATYPE_NULL;
  PMPI_Type_create_struct(static_cast<int>(pieces.size()), std::vector(pieces.size(), 1).data(),
                          displacements.data(), pieces.data(), &whole);
  PMPI_Type_commit(&whole);
  for (MPI_Datatype& piece : pieces) PMPI_Type_free(&piece);
  for (std::size_t axis = 1; axis < steps.size(); ++axis) PMPI_Type_free(&steps[axis]);
  return whole;
}

}  // namespace berth::runtime::fortran
