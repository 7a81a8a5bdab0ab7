#include "runtime/mpi/core/status.hpp"

#include <cstring>

#include "runtime/mpi/api.hpp"

// The Fortran library sets these to the addresses of its own constants.
[[gnu::visibility("default")]] MPI_Fint* MPI_F_STATUS_IGNORE;    // NOLINT(readability-identifier-naming)
[[gnu::visibility("default")]] MPI_Fint* MPI_F_STATUSES_IGNORE;  // NOLINT(readability-identifier-naming)

namespace berth::runtime::mpi {

void api::test_cancelled(const MPI_Status& status, int& flag) { flag = status.count_hi_and_cancelled & 1; }

void api::status_set_cancelled(MPI_Status& status, bool cancelled) {
  set_status(&status, status.MPI_SOURCE, status.MPI_TAG, bytes_in(status), cancelled);
}

void api::status_c2f(const MPI_Status& status, MPI_Fint& words) {
  std::memcpy(&words, &status, sizeof status);
}

void api::status_f2c(const MPI_Fint& words, MPI_Status& status) {
  std::memcpy(&status, &words, sizeof status);
}

}  // namespace berth::runtime::mpi
