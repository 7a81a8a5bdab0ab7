#include <string>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/datatypes/external32.hpp"

namespace berth::runtime::mpi {
namespace {

// Returns where `length` bytes go in a packed buffer, and moves `position` past them.
std::byte* advance(const void* buffer, MPI_Aint size, MPI_Count& position, std::size_t length) {
  const MPI_Aint start = position;
  if (start < 0) reject(MPI_ERR_COUNT, "the position", start, "which is negative");
  if (start > size || length > static_cast<std::size_t>(size - start))
    reject(MPI_ERR_TRUNCATE, "the end of the data", start + static_cast<long>(length),
           "past the packed buffer");
  if (buffer == nullptr && length > 0) fail(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
  position += static_cast<MPI_Count>(length);
  return pointer_to(address_of(buffer) + start);
}

std::size_t external_size(std::string_view representation, std::size_t count, const Datatype& type) {
  if (representation != "external32") {
    throw Failure(MPI_ERR_UNSUPPORTED_DATAREP,
                  "data is packed only as external32, not as " + std::string(representation));
  }
  return count * external32_size(type);
}

}  // namespace

void api::pack(const Data& data, void* buffer, std::size_t size, MPI_Count& position,
               Comm& /*all pack alike*/) {
  data.pack(0, advance(buffer, static_cast<MPI_Aint>(size), position, data.size()), data.size());
}

void api::unpack(const void* buffer, std::size_t size, MPI_Count& position, const Data& data,
                 Comm& /*all pack alike*/) {
  data.unpack(0, advance(buffer, static_cast<MPI_Aint>(size), position, data.size()), data.size());
}

void api::pack_size(std::size_t count, const Datatype& type, Comm& /*all pack alike*/, MPI_Count& size) {
  if (__builtin_mul_overflow(count, type.size, &size)) size = MPI_UNDEFINED;
}

void api::pack_external(std::string_view representation, const Data& data, void* buffer, MPI_Aint size,
                        MPI_Aint& position) {
  to_external32(data, advance(buffer, size, position, external_size(representation, data.count, *data.type)));
}

void api::unpack_external(std::string_view representation, const void* buffer, MPI_Aint size,
                          MPI_Aint& position, const Data& data) {
  const std::size_t length = external_size(representation, data.count, *data.type);
  from_external32({advance(buffer, size, position, length), length}, data);
}

void api::pack_external_size(std::string_view representation, std::size_t count, const Datatype& type,
                             MPI_Aint& size) {
  size = static_cast<MPI_Aint>(external_size(representation, count, type));
}

}  // namespace berth::runtime::mpi
