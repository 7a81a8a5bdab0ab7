#include "runtime/mpi/datatype_engine/data.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace berth::runtime::mpi {
namespace {

// `count` runs of `length` bytes each, `stride` apart.
struct Runs {
  Address start;
  std::size_t length;
  std::size_t count = 1;
  MPI_Aint stride = 0;
};

// Visits `left` bytes of an endless series of runs, after skipping its first `skip` bytes.
template <class Visit>
void walk_runs(Address start, std::size_t length, MPI_Aint stride, std::size_t skip, std::size_t left,
               Visit& visit) {
  if (skip > 0) {
    start += static_cast<MPI_Aint>(skip / length) * stride;
    skip %= length;
    const std::size_t head = std::min(length - skip, left);
    visit(Runs{start + static_cast<MPI_Aint>(skip), head});
    start += stride;
    left -= head;
  }
  const std::size_t whole = left / length;
  if (whole > 0) visit(Runs{start, length, whole, stride});
  if (left % length > 0) visit(Runs{start + static_cast<MPI_Aint>(whole) * stride, left % length});
}

template <class Visit>
void walk(const Datatype& type, Address address, std::size_t skip, std::size_t left, Visit& visit);

template <class Visit>
void walk_component(const TypeComponent& component, Address address, std::size_t skip, std::size_t left,
                    Visit& visit) {
  const Datatype& inner = *component.type;
  const std::size_t block_size = component.length * inner.size;
  address += component.displacement;
  if (component.length == 1 ? inner.contiguous : inner.dense) {
    if (component.blocks == 1)
      return visit(Runs{address + inner.true_lb + static_cast<MPI_Aint>(skip), left});
    return walk_runs(address + inner.true_lb, block_size, component.stride, skip, left, visit);
  }
  if (skip > 0) {
    address += static_cast<MPI_Aint>(skip / block_size) * component.stride;
    skip %= block_size;
  }
  for (; left > 0; address += component.stride, skip = 0) {
    const std::size_t length = std::min(block_size - skip, left);
    walk(inner, address, skip, length, visit);
    left -= length;
  }
}

// Calls `visit(runs)` for the memory that holds `left` bytes of the packed form, from `skip` bytes into it.
// The caller must make sure that the buffer has enough elements.
template <class Visit>
void walk(const Datatype& type, Address address, std::size_t skip, std::size_t left, Visit& visit) {
  if (type.dense) return visit(Runs{address + type.true_lb + static_cast<MPI_Aint>(skip), left});
  if (type.contiguous) return walk_runs(address + type.true_lb, type.size, type.extent, skip, left, visit);
  auto component = type.components.begin();
  if (skip > 0) {
    address += static_cast<MPI_Aint>(skip / type.size) * type.extent;
    skip %= type.size;
    component = std::ranges::upper_bound(type.components, skip, {}, &TypeComponent::packed_before) - 1;
    skip -= component->packed_before;
  }
  for (; left > 0; skip = 0) {
    const std::size_t length =
        std::min(component->blocks * component->length * component->type->size - skip, left);
    walk_component(*component, address, skip, length, visit);
    left -= length;
    if (++component == type.components.end()) {
      component = type.components.begin();
      address += type.extent;
    }
  }
}

// walk() takes stack for each level of a type, and a program's threads may have little.
constexpr std::size_t max_recursion = 32;

// This does the same as walk(), but it goes through the upper levels of the type with a stack on the heap.
template <class Visit>
[[gnu::noinline]] void walk_deep(const Datatype& whole, Address start, std::size_t offset, std::size_t size,
                                 Visit& visit) {
  struct Part {
    const Datatype* type;
    Address address;
    std::size_t skip;
    std::size_t left;
  };
  for (std::vector<Part> parts{{&whole, start, offset, size}}; !parts.empty();) {
    const auto [type, address, skip, left] = parts.back();
    parts.pop_back();
    if (type->contiguous || type->depth <= max_recursion) {
      walk(*type, address, skip, left, visit);
      continue;
    }
    // The block that holds the first byte comes next, and then the rest of this part.
    const TypeComponent& component = *(
        std::ranges::upper_bound(type->components, skip % type->size, {}, &TypeComponent::packed_before) - 1);
    const std::size_t block_size = component.length * component.type->size;
    const std::size_t in_component = skip % type->size - component.packed_before;
    const std::size_t length = std::min(block_size - in_component % block_size, left);
    const Address block = address + static_cast<MPI_Aint>(skip / type->size) * type->extent +
                          component.displacement +
                          static_cast<MPI_Aint>(in_component / block_size) * component.stride;
    if (length < left) parts.push_back({type, address, skip + length, left - length});
    parts.push_back({component.type.get(), block, in_component % block_size, length});
  }
}

template <class Visit>
void walk_data(const Data& data, std::size_t offset, std::size_t length, Visit& visit) {
  if (length == 0) return;
  data.type->depth <= max_recursion ? walk(*data.type, data.address, offset, length, visit)
                                    : walk_deep(*data.type, data.address, offset, length, visit);
}

// `Length` may be a constant, which makes each copy one load and one store.
template <class Length>
void copy_each(Address to, MPI_Aint to_stride, Address from, MPI_Aint from_stride, Length length,
               std::size_t count) {
#pragma GCC unroll 4
  for (; count > 0; --count, to += to_stride, from += from_stride) {
    if constexpr (std::is_integral_v<Length>) {
      copy_bytes(pointer_to(to), pointer_to(from), length);
    } else {
      std::memcpy(pointer_to(to), pointer_to(from), length);
    }
  }
}

template <std::size_t... common>
void copy_strided(Address to, MPI_Aint to_stride, Address from, MPI_Aint from_stride, const Runs& runs) {
  const auto copy = [&](auto length) {
    copy_each(to, to_stride, from, from_stride, length, runs.count);
    return true;
  };
  if (!((runs.length == common && copy(std::integral_constant<std::size_t, common>{})) || ...))
    copy(runs.length);
}

void copy_runs(Address to, MPI_Aint to_stride, Address from, MPI_Aint from_stride, const Runs& runs) {
  if (runs.count == 1) return copy_bytes(pointer_to(to), pointer_to(from), runs.length);
  copy_strided<8, 4, 16, 1, 2, 12, 24, 32, 64>(to, to_stride, from, from_stride, runs);
}

#if defined(__x86_64__)
// The length must be at least 128.
[[gnu::target("avx2")]] void copy_with_avx2(std::byte* to, const std::byte* from, std::size_t length) {
  constexpr std::size_t block = 4 * sizeof(__m256i);
  // The last block overlaps the one before it, unless the length is a multiple of the block.
  for (std::size_t done = 0; done < length; done += block) {
    const std::size_t start = std::min(done, length - block);
    const auto* const source = reinterpret_cast<const __m256i_u*>(from + start);
    auto* const destination = reinterpret_cast<__m256i_u*>(to + start);
    // NOLINTBEGIN(portability-simd-intrinsics)
    const __m256i first = _mm256_loadu_si256(source);
    const __m256i second = _mm256_loadu_si256(source + 1);
    const __m256i third = _mm256_loadu_si256(source + 2);
    const __m256i fourth = _mm256_loadu_si256(source + 3);
    _mm256_storeu_si256(destination, first);
    _mm256_storeu_si256(destination + 1, second);
    _mm256_storeu_si256(destination + 2, third);
    _mm256_storeu_si256(destination + 3, fourth);
    // NOLINTEND(portability-simd-intrinsics)
  }
}
#endif

}  // namespace

// For a long copy, memcpy uses `rep movsb`, which is slow to start. On AMD's Zen 3 it is also 20 times slower
// if the destination is just after the source, modulo a page. That is so for a copy from the start of a page
// to a long malloc.
[[gnu::noinline]] void copy_long(std::byte* to, const std::byte* from, std::size_t length) {
#if defined(__x86_64__)
  constexpr std::size_t min_string_copy = 16384;
  const auto lead = static_cast<std::size_t>(address_of(to) - address_of(from)) % 4096;
  if ((length < min_string_copy || (lead > 0 && lead < 64)) && __builtin_cpu_supports("avx2"))
    return copy_with_avx2(to, from, length);
#endif
  std::memcpy(to, from, length);
}

[[gnu::noinline]] void Data::gather(std::size_t offset, std::byte* packed, std::size_t length) const {
  auto copy = [&](const Runs& runs) {
    copy_runs(address_of(packed), static_cast<MPI_Aint>(runs.length), runs.start, runs.stride, runs);
    packed += runs.length * runs.count;
  };
  walk_data(*this, offset, length, copy);
}

[[gnu::noinline]] void Data::scatter(std::size_t offset, const std::byte* packed, std::size_t length) const {
  auto copy = [&](const Runs& runs) {
    copy_runs(runs.start, runs.stride, address_of(packed), static_cast<MPI_Aint>(runs.length), runs);
    packed += runs.length * runs.count;
  };
  walk_data(*this, offset, length, copy);
}

void Data::for_each_run(std::size_t offset, std::size_t length,
                        const std::function<void(Address, std::size_t)>& visit) const {
  auto each = [&](const Runs& runs) {
    for (std::size_t index = 0; index < runs.count; ++index)
      visit(runs.start + static_cast<MPI_Aint>(index) * runs.stride, runs.length);
  };
  walk_data(*this, offset, length, each);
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

}  // namespace berth::runtime::mpi
