#include "runtime/mpi/io/view.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "runtime/mpi/core/arguments.hpp"

namespace berth::runtime::mpi::io {
namespace {

// It does not look inside the pieces.
bool pieces_go_forward(const Datatype& type, Overlap overlap) {
  MPI_Aint reached = type.true_lb;
  for (const Piece& piece : type.pieces) {
    const Datatype& inner = *piece.type;
    // How far after the start of an element, and of a block, the next may start.
    const MPI_Aint element = overlap == Overlap::allowed ? 0 : inner.true_extent;
    const MPI_Aint block =
        overlap == Overlap::allowed ? 0 : static_cast<MPI_Aint>(piece.length - 1) * inner.extent + element;
    const MPI_Aint start = piece.displacement + inner.true_lb;
    if (start < reached || (piece.length > 1 && inner.extent < element) ||
        (piece.blocks > 1 && piece.stride < block))
      return false;
    reached = start + static_cast<MPI_Aint>(piece.blocks - 1) * piece.stride + block;
  }
  return true;
}

bool goes_forward(const Datatype& whole, Overlap overlap) {
  std::unordered_set<const Datatype*> seen;
  for (std::vector<const Datatype*> unchecked{&whole}; !unchecked.empty();) {
    const Datatype& type = *unchecked.back();
    unchecked.pop_back();
    if (type.contiguous) continue;
    if (!pieces_go_forward(type, overlap)) return false;
    for (const Piece& piece : type.pieces) {
      if (seen.insert(piece.type.get()).second) unchecked.push_back(piece.type.get());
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
  // The class is MPICH's.
  for (const TypeRef& type : {representation_.layout_of(etype), tile_}) {
    if (type->true_lb < 0 || type->extent < 0 || !goes_forward(*type, Overlap::allowed))
      fail(MPI_ERR_IO,
           "the etype or the filetype has a displacement that is negative, or less than the one before");
    if (!goes_forward(*type, overlap))
      fail(MPI_ERR_IO, "the etype or the filetype overlaps itself, in a file that is open for writing");
  }
}

Stretch View::stretch_at(MPI_Offset position, std::size_t length) const {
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

void View::for_each_run(Stretch stretch, const std::function<void(Range)>& visit) const {
  Range run;
  Data{displacement_, 0, tile_.get()}.for_each_run(stretch.start, stretch.length,
                                                   [&](Address begin, std::size_t length) {
                                                     if (begin != run.end) {
                                                       if (run.size() > 0) visit(run);
                                                       run.begin = begin;
                                                     }
                                                     run.end = begin + static_cast<MPI_Offset>(length);
                                                   });
  if (run.size() > 0) visit(run);
}

Footprint View::footprint(Stretch stretch) const {
  Footprint all;
  for_each_run(stretch, [&](Range run) {
    all.ascending = all.ascending && run.begin >= all.range.end;
    all.range =
        all.runs++ == 0 ? run : Range{std::min(all.range.begin, run.begin), std::max(all.range.end, run.end)};
  });
  return all;
}

MPI_Offset View::offset_of(std::size_t byte) const {
  return tile_->size == 0 ? displacement_ : footprint({byte, 1}).range.begin;
}

Stretch View::before(MPI_Offset offset, Stretch stretch) const {
  std::size_t low = stretch.start;
  for (std::size_t high = stretch.end(); low < high;) {
    const std::size_t middle = low + (high - low) / 2;
    if (offset_of(middle) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {stretch.start, low - stretch.start};
}

MPI_Offset View::position_from(MPI_Offset offset) const {
  const MPI_Offset tiles = tile_->extent == 0 ? 1 : std::max(0L, offset - displacement_) / tile_->extent + 1;
  const std::size_t bytes = before(offset, {0, static_cast<std::size_t>(tiles) * tile_->size}).length;
  return static_cast<MPI_Offset>((bytes + etype_size_ - 1) / etype_size_);
}

}  // namespace berth::runtime::mpi::io
