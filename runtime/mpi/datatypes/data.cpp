#include "runtime/mpi/datatypes/data.hpp"

#include <algorithm>
#include <array>

namespace berth::mpi {
namespace {

// Calls `copy(address, length)` for each run of memory, from `skip` bytes into the packed form, until
// `left` is used up. The caller sees to it that there are elements enough.
template <class Copy>
void walk(const Datatype& type, Address address, std::size_t skip, std::size_t left, Copy& copy) {
  if (type.dense) return copy(address + type.true_lb + static_cast<MPI_Aint>(skip), left);
  address += static_cast<MPI_Aint>(skip / type.size) * type.extent;
  skip %= type.size;
  auto piece = std::ranges::upper_bound(type.pieces, skip, {}, &Piece::packed_before) - 1;
  skip -= piece->packed_before;
  while (left > 0) {
    const Datatype& inner = *piece->type;
    const std::size_t block_size = piece->length * inner.size;
    std::size_t block = skip == 0 ? 0 : skip / block_size;
    skip -= block * block_size;
    Address start = address + piece->displacement + static_cast<MPI_Aint>(block) * piece->stride;
    for (; block < piece->blocks && left > 0; ++block, start += piece->stride, skip = 0) {
      const std::size_t length = std::min(block_size - skip, left);
      inner.dense ? copy(start + inner.true_lb + static_cast<MPI_Aint>(skip), length)
                  : walk(inner, start, skip, length, copy);
      left -= length;
    }
    if (++piece == type.pieces.end()) {
      piece = type.pieces.begin();
      address += type.extent;
    }
  }
}

}  // namespace

[[gnu::noinline]] void Data::gather(std::size_t offset, std::byte* packed, std::size_t length) const {
  auto copy = [&](Address from, std::size_t run) {
    copy_bytes(packed, pointer_to(from), run);
    packed += run;
  };
  if (length > 0) walk(*type, address, offset, length, copy);
}

[[gnu::noinline]] void Data::scatter(std::size_t offset, const std::byte* packed, std::size_t length) const {
  auto copy = [&](Address to, std::size_t run) {
    copy_bytes(pointer_to(to), packed, run);
    packed += run;
  };
  if (length > 0) walk(*type, address, offset, length, copy);
}

void Data::for_each_run(std::size_t offset, std::size_t length,
                        const std::function<void(Address, std::size_t)>& visit) const {
  if (length > 0) walk(*type, address, offset, length, visit);
}

void Data::copy_to(const Data& destination) const {
  if (size() > destination.size())
    fail(MPI_ERR_TRUNCATE, "this rank's own part is larger than the room for it");
  if (address == destination.address && type == destination.type) return;
  if (type->dense) return destination.unpack(0, dense_at(0), size());
  std::array<std::byte, 8192> packed;
  for (std::size_t offset = 0; offset < size(); offset += packed.size()) {
    const std::size_t length = std::min(packed.size(), size() - offset);
    pack(offset, packed.data(), length);
    destination.unpack(offset, packed.data(), length);
  }
}

Scratch::Scratch(std::size_t count, const Datatype& type) {
  constexpr MPI_Aint unit = sizeof(std::max_align_t);
  const MPI_Aint last = count == 0 ? 0 : static_cast<MPI_Aint>(count - 1) * type.extent;
  // A user operation may copy whole elements, padding and all. Rounding keeps their alignment.
  const MPI_Aint low = (std::min(type.true_lb, type.lb) + std::min(0L, last)) & -unit;
  const MPI_Aint high = std::max(type.true_lb + type.true_extent, type.lb + type.extent) + std::max(0L, last);
  storage_.resize(static_cast<std::size_t>((high - low + unit - 1) / unit), boost::container::default_init);
  data_ = {address_of(storage_.data()) - low, count, &type};
}

}  // namespace berth::mpi
