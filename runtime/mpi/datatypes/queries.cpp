#include <limits>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/status.hpp"

// Sizes, bounds, counts and packing.
namespace berth::mpi {
namespace {

int as_int(std::optional<std::size_t> count) {
  return count && *count <= std::numeric_limits<int>::max() ? static_cast<int>(*count) : MPI_UNDEFINED;
}

// How many basic elements the first `bytes` of the packed form hold. Nothing if they end inside one.
std::optional<std::size_t> elements_in(const Datatype& type, std::size_t bytes) {
  std::size_t elements = bytes / type.size * type.basic_elements;
  bytes %= type.size;
  if (bytes == 0) return elements;
  for (const Piece& piece : type.pieces) {
    const std::size_t taken = std::min(bytes, piece.blocks * piece.length * piece.type->size);
    const auto inside = elements_in(*piece.type, taken);
    if (!inside) return std::nullopt;
    elements += *inside;
    bytes -= taken;
  }
  return bytes == 0 ? std::optional(elements) : std::nullopt;
}

// Where `data` goes in a packed buffer. Moves `position` past it.
std::byte* advance(const void* buffer, std::size_t size, int& position, const Data& data) {
  const std::size_t start = checked_count(position, "the position");
  if (start + data.size() > size) {
    reject(MPI_ERR_TRUNCATE, "the end of the data", static_cast<long>(start + data.size()),
           "past the packed buffer");
  }
  if (buffer == nullptr && data.size() > 0) fail(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
  position += static_cast<int>(data.size());
  return pointer_to(address_of(buffer) + static_cast<MPI_Aint>(start));
}

}  // namespace

void api::type_size(const Datatype& type, int& size) { size = as_int(type.size); }
void api::type_size_x(const Datatype& type, MPI_Count& size) { size = static_cast<MPI_Count>(type.size); }

void api::type_get_extent(const Datatype& type, MPI_Aint& lb, MPI_Aint& extent) {
  lb = type.lb;
  extent = type.extent;
}

void api::type_get_true_extent(const Datatype& type, MPI_Aint& lb, MPI_Aint& extent) {
  lb = type.true_lb;
  extent = type.true_extent;
}

void api::type_match_size(int type_class, int size, MPI_Datatype& type) {
  const auto first_of = [&](std::initializer_list<MPI_Datatype> candidates) {
    for (const MPI_Datatype candidate : candidates) {
      if (as_int(datatype_of(candidate).size) == size) return candidate;
    }
    reject(MPI_ERR_ARG, "the size", size, "and no type of this class has it");
  };
  switch (type_class) {
    case MPI_TYPECLASS_REAL: type = first_of({MPI_REAL4, MPI_REAL8, MPI_REAL16}); break;
    case MPI_TYPECLASS_INTEGER:
      type = first_of({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8});
      break;
    case MPI_TYPECLASS_COMPLEX: type = first_of({MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32}); break;
    default: reject(MPI_ERR_ARG, "the type class", type_class, "which is no class");
  }
}

void api::get_address(const void* location, MPI_Aint& address) { address = address_of(location); }
MPI_Aint api::aint_add(MPI_Aint base, MPI_Aint displacement) { return base + displacement; }
MPI_Aint api::aint_diff(MPI_Aint a, MPI_Aint b) { return a - b; }

void api::get_count(const MPI_Status& status, const Datatype& type, int& count) {
  const std::size_t bytes = bytes_in(status);
  count = type.size == 0 ? 0 : bytes % type.size != 0 ? MPI_UNDEFINED : as_int(bytes / type.size);
}

void api::get_elements(const MPI_Status& status, const Datatype& type, int& count) {
  count = type.size == 0 ? 0 : as_int(elements_in(type, bytes_in(status)));
}

void api::pack(const Data& data, void* buffer, std::size_t size, int& position, Comm& /*all pack alike*/) {
  data.pack(0, advance(buffer, size, position, data), data.size());
}

void api::unpack(const void* buffer, std::size_t size, int& position, const Data& data,
                 Comm& /*all pack alike*/) {
  data.unpack(0, advance(buffer, size, position, data), data.size());
}

void api::pack_size(std::size_t count, const Datatype& type, Comm& /*all pack alike*/, int& size) {
  size = as_int(count * type.size);
}

}  // namespace berth::mpi
