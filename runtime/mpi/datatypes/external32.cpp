#include "runtime/mpi/datatypes/external32.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/mpi/core/arguments.hpp"
#include "runtime/mpi/datatype_engine/kernels.hpp"

namespace berth::runtime::mpi {
namespace {

// Converts between this machine's byte order and big-endian, either way.
template <std::size_t size>
void reorder(const void* from, void* to) {
  const auto* const first = static_cast<const std::byte*>(from);
  if constexpr (std::endian::native == std::endian::little) {
    std::reverse_copy(first, first + size, static_cast<std::byte*>(to));
  } else {
    std::memcpy(to, from, size);
  }
}

template <class Native, class External>
void encode_numbers(const std::byte* from, std::byte* to, std::size_t count) {
  for (; count > 0; --count, from += sizeof(Native), to += sizeof(External)) {
    Native value;
    std::memcpy(&value, from, sizeof value);
    if constexpr (sizeof(External) < sizeof(Native) && std::is_integral_v<Native>) {
      if (!std::in_range<External>(value))
        reject(MPI_ERR_CONVERSION, "a value", static_cast<long>(value),
               "too large for its type in external32");
    }
    const auto external = static_cast<External>(value);
    reorder<sizeof external>(&external, to);
  }
}

template <class Native, class External>
void decode_numbers(const std::byte* from, std::byte* to, std::size_t count) {
  for (; count > 0; --count, from += sizeof(External), to += sizeof(Native)) {
    External external;
    reorder<sizeof external>(from, &external);
    const auto value = static_cast<Native>(external);
    std::memcpy(to, &value, sizeof value);
  }
}

// The external form of one basic element, which is two numbers if it is complex.
struct Encoding {
  std::size_t numbers;
  std::size_t native_size;
  std::size_t size;
  void (*encode)(const std::byte*, std::byte*, std::size_t);
  void (*decode)(const std::byte*, std::byte*, std::size_t);
};

template <class Native, class External = Native>
Encoding encoding_as(std::size_t numbers) {
  return {numbers, numbers * sizeof(Native), numbers * sizeof(External), encode_numbers<Native, External>,
          decode_numbers<Native, External>};
}

Encoding encoding_of(MPI_Datatype basic) {
  switch (basic) {
    case MPI_LONG: return encoding_as<long, std::int32_t>(1);
    case MPI_UNSIGNED_LONG: return encoding_as<unsigned long, std::uint32_t>(1);
    case MPI_WCHAR: return encoding_as<std::uint32_t, std::uint16_t>(1);
    default: break;
  }
  const Datatype& type = datatype_of(basic);
  switch (type.element) {
    case MPI_LONG_DOUBLE: return encoding_as<long double, Quad>(1);
    case MPI_C_LONG_DOUBLE_COMPLEX: return encoding_as<long double, Quad>(2);
    case MPI_COMPLEX4: return encoding_as<std::uint16_t>(2);
    case MPI_C_FLOAT_COMPLEX: return encoding_as<std::uint32_t>(2);
    case MPI_C_DOUBLE_COMPLEX: return encoding_as<std::uint64_t>(2);
    case MPI_COMPLEX32: return encoding_as<Quad>(2);
    default: break;
  }
  switch (type.size) {
    case 1: return encoding_as<std::uint8_t>(1);
    case 2: return encoding_as<std::uint16_t>(1);
    case 4: return encoding_as<std::uint32_t>(1);
    case 8: return encoding_as<std::uint64_t>(1);
    default: return encoding_as<Quad>(1);
  }
}

}  // namespace

std::size_t external32_size(const Datatype& type) {
  std::size_t size = 0;
  // Each is a type, and how many elements of it there are in all.
  for (std::vector<std::pair<const Datatype*, std::size_t>> parts{{&type, 1}}; !parts.empty();) {
    const auto [part, count] = parts.back();
    parts.pop_back();
    if (part->basic != MPI_DATATYPE_NULL) {
      size += count * part->basic_elements * encoding_of(part->basic).size;
      continue;
    }
    for (const TypeComponent& component : part->components)
      parts.emplace_back(component.type.get(), count * component.blocks * component.length);
  }
  return size;
}

void to_external32(const Data& data, std::byte* external) {
  std::vector<std::byte> packed(data.type->dense ? 0 : data.size());
  data.pack(0, packed.data(), packed.size());
  const std::byte* native = data.type->dense ? data.dense_at(0) : packed.data();
  for_each_basic(*data.type, data.count, [&](MPI_Datatype basic, std::size_t count) {
    const Encoding encoding = encoding_of(basic);
    encoding.encode(native, external, count * encoding.numbers);
    native += count * encoding.native_size;
    external += count * encoding.size;
  });
}

std::size_t from_external32(std::span<const std::byte> external, const Data& data) {
  std::vector<std::byte> packed(data.type->dense ? 0 : data.size());
  std::byte* const native = data.type->dense ? data.dense_at(0) : packed.data();
  std::size_t size = 0;
  for_each_basic(*data.type, data.count, [&](MPI_Datatype basic, std::size_t wanted) {
    const Encoding encoding = encoding_of(basic);
    const std::size_t count = std::min(wanted, external.size() / encoding.size);
    encoding.decode(external.data(), native + size, count * encoding.numbers);
    size += count * encoding.native_size;
    external = external.subspan(count == wanted ? count * encoding.size : external.size());
  });
  if (!data.type->dense) data.unpack(0, native, size);
  return size;
}

}  // namespace berth::runtime::mpi
