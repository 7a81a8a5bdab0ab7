#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/mpi/io/posix_file.hpp"
#include "runtime/mpi/io/representation.hpp"

namespace berth::runtime::mpi::io {

// A range of the bytes that a view shows. Its offsets do not count the view's holes.
struct ViewRange {
  std::size_t start = 0;
  std::size_t length = 0;

  std::size_t end() const { return start + length; }
};

// Where a range of a view lies in the file: its bounds, and how many separate runs it has.
struct FileExtent {
  FileRange range;
  std::size_t runs = 0;
  bool ascending = true;
};

enum class Overlap : std::uint8_t { refused, allowed };

// What one rank sees of a file: copies of the filetype, end to end from a displacement.
class View {
 public:
  // The default view shows every byte.
  View();
  View(MPI_Offset displacement, const Datatype& etype, const Datatype& filetype,
       Representation representation, Overlap overlap);

  MPI_Offset displacement() const { return displacement_; }
  const TypeRef& etype() const { return etype_; }
  const TypeRef& filetype() const { return filetype_; }
  const Representation& representation() const { return representation_; }
  // This is its size in the file.
  std::size_t etype_size() const { return etype_size_; }

  // Returns `length` bytes from `position`, which counts etypes. The range is empty if the filetype is.
  ViewRange range_at(MPI_Offset position, std::size_t length) const;
  // Runs that adjoin are visited as one.
  void for_each_run(ViewRange view_range, const std::function<void(FileRange)>& visit) const;
  FileExtent file_extent(ViewRange view_range) const;
  MPI_Offset offset_of(std::size_t byte) const;
  // The part of an ascending range that lies before `offset` in the file.
  ViewRange before(MPI_Offset offset, ViewRange view_range) const;
  // The position of the first etype that starts at `offset` or later.
  MPI_Offset position_from(MPI_Offset offset) const;

 private:
  MPI_Offset displacement_;
  TypeRef etype_;
  TypeRef filetype_;
  Representation representation_;
  std::size_t etype_size_;
  // The filetype as it lies in the file.
  TypeRef tile_;
};

}  // namespace berth::runtime::mpi::io
