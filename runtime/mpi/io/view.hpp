#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/mpi/io/posix_file.hpp"
#include "runtime/mpi/io/representation.hpp"

namespace berth::runtime::mpi::io {

// Some of the bytes that a view shows, counted without its holes.
struct Stretch {
  std::size_t start = 0;
  std::size_t length = 0;

  std::size_t end() const { return start + length; }
};

// Where a stretch lies in the file.
struct Footprint {
  Range range;
  std::size_t runs = 0;
  bool ascending = true;
};

enum class Overlap : std::uint8_t { refused, allowed };

// What one rank sees of a file: copies of the filetype, end to end from a displacement.
class View {
 public:
  // Every byte.
  View();
  View(MPI_Offset displacement, const Datatype& etype, const Datatype& filetype,
       Representation representation, Overlap overlap);

  MPI_Offset displacement() const { return displacement_; }
  const TypeRef& etype() const { return etype_; }
  const TypeRef& filetype() const { return filetype_; }
  const Representation& representation() const { return representation_; }
  // In the file.
  std::size_t etype_size() const { return etype_size_; }

  // `length` bytes from `position`, which counts etypes. Nothing if the filetype is empty.
  Stretch stretch_at(MPI_Offset position, std::size_t length) const;
  // Runs that adjoin are visited as one.
  void for_each_run(Stretch stretch, const std::function<void(Range)>& visit) const;
  Footprint footprint(Stretch stretch) const;
  MPI_Offset offset_of(std::size_t byte) const;
  // The part of an ascending stretch that lies before `offset` in the file.
  Stretch before(MPI_Offset offset, Stretch stretch) const;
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
