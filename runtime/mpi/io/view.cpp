#include "runtime/mpi/io/view.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi::io {
namespace {

// This checks one level of the type, and does not look inside its components.
bool components_go_forward(const Datatype& type, Overlap overlap) {
  MPI_Aint reached = type.true_lb;
  for (const TypeComponent& component : type.components) {
    const Datatype& inner = *component.type;
    // How far after the start of an element, and of a block, the next may start.
    const MPI_Aint element = overlap == Overlap::allowed ? 0 : inner.true_extent;
    const MPI_Aint block = overlap == Overlap::allowed
                               ? 0
                               : static_cast<MPI_Aint>(component.length - 1) * inner.extent + element;
    const MPI_Aint start = component.displacement + inner.true_lb;
    if (start < reached || (component.length > 1 && inner.extent < element) ||
        (component.blocks > 1 && component.stride < block))
      return false;
    reached = start + static_cast<MPI_Aint>(component.blocks - 1) * component.stride + block;
  }
  return true;
}

bool goes_forward(const Datatype& whole, Overlap overlap) {
  std::unordered_set<const Datatype*> seen;
  for (std::vector<const Datatype*> unchecked{&whole}; !unchecked.empty();) {
    const Datatype& type = *unchecked.back();
    unchecked.pop_back();
    if (type.contiguous) continue;
    if (!components_go_forward(type, overlap)) return false;
    for (const TypeComponent& component : type.components) {
      if (seen.insert(component.type.get()).second) unchecked.push_back(component.type.get());
    }
  }
  return true;
}

}  // namespace

View::View() : View(0, datatype_of(MPI_BYTE), datatype_of(MPI_BYTE), {}, Overlap::refused) {}

View::View(MPI_Offset displacement, const Datatype& etype, const Datatype& filetype,
           Representation representation, Overlap overlap)
    : displacement_(displacement),
      etype_(&etype),
      filetype_(&filetype),
      representation_(std::move(representation)),
      etype_size_(representation_.layout_of(etype)->size),
      tile_(representation_.layout_of(filetype)) {
  if (displacement < 0) reject(MPI_ERR_ARG, "the displacement", displacement, "which is negative");
  if (!etype.committed || !filetype.committed)
    fail(MPI_ERR_TYPE, "the etype or the filetype has not been committed");
  if (etype_size_ == 0) fail(MPI_ERR_TYPE, "the etype is empty");
  if (tile_->size % etype_size_ != 0) fail(MPI_ERR_TYPE, "the filetype is not made of whole etypes");
  // MPICH gives MPI_ERR_IO for these errors, and so berth does too.
  for (const TypeRef& type : {representation_.layout_of(etype), tile_}) {
    if (type->true_lb < 0 || type->extent < 0 || !goes_forward(*type, Overlap::allowed))
      fail(MPI_ERR_IO,
           "the etype or the filetype has a displacement that is negative, or less than the one before");
    if (!goes_forward(*type, overlap))
      fail(MPI_ERR_IO, "the etype or the filetype overlaps itself, in a file that is open for writing");
  }
}

ViewRange View::range_at(MPI_Offset position, std::size_t length) const {
  if (position < 0) reject(MPI_ERR_ARG, "the offset", position, "which is negative");
  if (tile_->size == 0) return {};
  MPI_Offset start = 0;
  MPI_Offset end = 0;
  if (__builtin_mul_overflow(position, etype_size_, &start) || __builtin_add_overflow(start, length, &end) ||
      __builtin_mul_overflow(static_cast<std::size_t>(end) / tile_->size, tile_->extent, &end) ||
      __builtin_add_overflow(end, displacement_, &end) ||
      __builtin_add_overflow(end, tile_->true_lb + tile_->true_extent, &end)) {
    reject(MPI_ERR_ARG, "the offset", position, "beyond the largest file");
  }
  return {static_cast<std::size_t>(start), length};
}

void View::for_each_run(ViewRange view_range, const std::function<void(FileRange)>& visit) const {
  FileRange run;
  Data{displacement_, 0, tile_.get()}.for_each_run(view_range.start, view_range.length,
                                                   [&](Address begin, std::size_t length) {
                                                     if (begin != run.end) {
                                                       if (run.size() > 0) visit(run);
                                                       run.begin = begin;
                                                     }
                                                     run.end = begin + static_cast<MPI_Offset>(length);
                                                   });
  if (run.size() > 0) visit(run);
}

FileExtent View::file_extent(ViewRange view_range) const {
  FileExtent all;
  for_each_run(view_range, [&](FileRange run) {
    all.ascending = all.ascending && run.begin >= all.range.end;
    all.range = all.runs++ == 0
                    ? run
                    : FileRange{std::min(all.range.begin, run.begin), std::max(all.range.end, run.end)};
  });
  return all;
}

MPI_Offset View::offset_of(std::size_t byte) const {
  return tile_->size == 0 ? displacement_ : file_extent({byte, 1}).range.begin;
}

ViewRange View::before(MPI_Offset offset, ViewRange view_range) const {
  std::size_t low = view_range.start;
  for (std::size_t high = view_range.end(); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (offset_of(middle) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {view_range.start, low - view_range.start};
}

MPI_Offset View::position_from(MPI_Offset offset) const {
  const MPI_Offset tiles = tile_->extent == 0 ? 1 : std::max(0L, offset - displacement_) / tile_->extent + 1;
  const std::size_t bytes = before(offset, {0, static_cast<std::size_t>(tiles) * tile_->size}).length;
  return static_cast<MPI_Offset>((bytes + etype_size_ - 1) / etype_size_);
}

}  // namespace berth::runtime::mpi::io
