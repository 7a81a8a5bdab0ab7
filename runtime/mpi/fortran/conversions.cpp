#include "runtime/mpi/fortran/conversions.hpp"

#include <algorithm>

#include "runtime/mpi/fortran/sentinels.hpp"

namespace berth::runtime::fortran {
namespace {

// This runs when the library is loaded, since it may be C that calls MPI_Init.
[[gnu::constructor]] void publish_ignored_statuses() {
  MPI_F_STATUS_IGNORE = static_cast<MPI_Fint*>(sentinels.status_ignore.classic);
  MPI_F_STATUSES_IGNORE = static_cast<MPI_Fint*>(sentinels.statuses_ignore.classic);
  MPI_F08_STATUS_IGNORE = static_cast<MPI_F08_status*>(sentinels.status_ignore.f08);
  MPI_F08_STATUSES_IGNORE = static_cast<MPI_F08_status*>(sentinels.statuses_ignore.f08);
}

}  // namespace

void* c_buffer(void* buffer) {
  if (sentinels.bottom.is(buffer)) return MPI_BOTTOM;
#ifdef MPI_BUFFER_AUTOMATIC
  if (sentinels.buffer_automatic.is(buffer)) return MPI_BUFFER_AUTOMATIC;
#endif
  return sentinels.in_place.is(buffer) ? MPI_IN_PLACE : buffer;
}

MPI_Status* c_status(MPI_Fint* status) {
  const bool is_ignored = sentinels.status_ignore.is(status) || sentinels.statuses_ignore.is(status);
  return is_ignored ? MPI_STATUS_IGNORE : reinterpret_cast<MPI_Status*>(status);
}

int* c_weights(MPI_Fint* weights) {
  if (sentinels.unweighted.is(weights)) return MPI_UNWEIGHTED;
  return sentinels.weights_empty.is(weights) ? MPI_WEIGHTS_EMPTY : weights;
}

int* c_error_codes(MPI_Fint* codes) {
  return sentinels.errcodes_ignore.is(codes) ? MPI_ERRCODES_IGNORE : codes;
}

void* f08_detached_buffer(void* buffer) {
#ifdef MPI_BUFFER_AUTOMATIC
  if (buffer == MPI_BUFFER_AUTOMATIC) return sentinels.buffer_automatic.f08;
#endif
  return buffer;
}

std::vector<MPI_Aint> widened(const MPI_Fint* values, int count) {
  return {values, values + std::max(count, 0)};
}

void count_from_one(MPI_Fint* indices, int count) {
  for (int each = 0; each < count; ++each) ++indices[each];
}

bool is_root(MPI_Fint root, MPI_Fint comm) {
  int rank = 0;
  // The call that asks reports a null communicator under its own name.
  return PMPI_Comm_f2c(comm) != MPI_COMM_NULL && PMPI_Comm_rank(PMPI_Comm_f2c(comm), &rank) == MPI_SUCCESS &&
         rank == root;
}

}  // namespace berth::runtime::fortran
