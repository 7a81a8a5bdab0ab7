#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#include "runtime/mpi/datatype_engine/datatype.hpp"

namespace berth::runtime::mpi {

inline constexpr std::size_t max_plain_copy = 2048;
void copy_long(std::byte* to, const std::byte* from, std::size_t length);

// A call to memcpy costs a short message more than the copy does.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t length) {
  if (length > 16) {
    length > max_plain_copy ? copy_long(to, from, length) : void(std::memcpy(to, from, length));
  } else if (length >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + length - 8, from + length - 8, 8);
  } else if (length >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + length - 4, from + length - 4, 4);
  } else if (length > 0) {
    to[0] = from[0];
    to[length / 2] = from[length / 2];
    to[length - 1] = from[length - 1];
  }
}

// MPI's triple of buffer, count and datatype. The offsets in its functions count bytes of the packed form.
struct Data {
  Address address = 0;
  std::size_t count = 0;
  const Datatype* type = nullptr;

  std::size_t size() const { return count * type->size; }

  // Returns that many elements, starting at the element with the index `first`.
  Data slice(MPI_Aint first, std::size_t elements) const {
    return {address + first * type->extent, elements, type};
  }
  // Treats this as the first of an array of equal blocks, and returns the one at `index`.
  Data block(int index) const { return slice(index * static_cast<MPI_Aint>(count), count); }

  void pack(std::size_t offset, std::byte* packed, std::size_t length) const {
    type->dense ? copy_bytes(packed, dense_at(offset), length) : gather(offset, packed, length);
  }
  void unpack(std::size_t offset, const std::byte* packed, std::size_t length) const {
    type->dense ? copy_bytes(dense_at(offset), packed, length) : scatter(offset, packed, length);
  }

  // Calls `visit(address, length)` for each run of memory that holds this part of the packed form.
  void for_each_run(std::size_t offset, std::size_t length,
                    const std::function<void(Address, std::size_t)>& visit) const;

  // Copies the data as a message to oneself would, so the two datatypes may differ.
  void copy_to(const Data& destination) const;

  // Returns the address of a byte of the packed form. The type must be dense.
  std::byte* dense_at(std::size_t offset) const {
    return pointer_to(address + type->true_lb + static_cast<MPI_Aint>(offset));
  }

 private:
  void gather(std::size_t offset, std::byte* packed, std::size_t length) const;
  void scatter(std::size_t offset, const std::byte* packed, std::size_t length) const;
};

// Working space that is laid out like the program's own data, as user operations need it.
class Scratch {
 public:
  Scratch(std::size_t count, const Datatype& type);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const Data& data() const { return data_; }

 private:
  boost::container::small_vector<std::max_align_t, 16> storage_;
  Data data_;
};

}  // namespace berth::runtime::mpi
