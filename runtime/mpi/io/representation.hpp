#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "runtime/mpi/datatype_engine/data.hpp"

namespace berth::runtime::mpi::io {

// How data changes on its way to and from a file. `type` is the handle of the data's type.
class Conversion {
 public:
  virtual ~Conversion() = default;

  // The size in a file of one element, without its gaps.
  virtual std::size_t size_of(const Datatype& type) const = 0;
  virtual void encode(const Data& data, MPI_Datatype type, std::span<std::byte> encoded) const = 0;
  // Takes as many whole basic elements as there are, and returns the size that they have in memory.
  virtual std::size_t decode(std::span<std::byte> encoded, const Data& data, MPI_Datatype type) const = 0;
};

struct Representation {
  std::string name = "native";
  // The conversion is null if the file has the same bytes as memory.
  const Conversion* conversion = nullptr;

  // Returns the type as it lies in a file. Displacements that the program gave in elements are scaled to the
  // elements' size there, and those that it gave in bytes are not.
  TypeRef layout_of(const Datatype& type) const;
};

Representation representation_named(std::string_view name);

}  // namespace berth::runtime::mpi::io
