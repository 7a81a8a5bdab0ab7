#include "runtime/mpi/fortran/conversions.hpp"

#include <algorithm>
#include <string_view>

namespace berth::runtime::fortran {

// The linker warns if a program's block is more strictly aligned, and gfortran aligns to a vector's size.
// NOLINTBEGIN(readability-identifier-naming)
alignas(64) FirstBlock mpipriv1_;
alignas(64) SecondBlock mpipriv2_;
alignas(64) MPI_Fint mpifcmb5_;
alignas(64) MPI_Fint mpifcmb9_;
// NOLINTEND(readability-identifier-naming)

namespace {

// This runs when the library is loaded, since it may be C that calls MPI_Init.
[[gnu::constructor]] void publish_ignored_statuses() {
  MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv1_.status_ignore);
  MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv2_.statuses_ignore);
}

}  // namespace

void* c_buffer(void* buffer) {
  if (buffer == &mpipriv1_.bottom) return MPI_BOTTOM;
  return buffer == &mpipriv1_.in_place ? MPI_IN_PLACE : buffer;
}

MPI_Status* c_status(MPI_Fint* status) {
  auto* const same = reinterpret_cast<MPI_Status*>(status);
  return same == &mpipriv1_.status_ignore || same == &mpipriv2_.statuses_ignore ? MPI_STATUS_IGNORE : same;
}

int* c_weights(MPI_Fint* weights) {
  if (weights == &mpifcmb5_) return MPI_UNWEIGHTED;
  return weights == &mpifcmb9_ ? MPI_WEIGHTS_EMPTY : weights;
}

std::vector<MPI_Aint> widened(const MPI_Fint* values, int count) {
  return {values, values + std::max(count, 0)};
}

std::string trimmed(const char* text, std::size_t length) {
  return {text, std::string_view(text, length).find_last_not_of(' ') + 1};
}

std::string stripped(const char* text, std::size_t length) {
  const std::size_t blanks = std::min(std::string_view(text, length).find_first_not_of(' '), length);
  return trimmed(text + blanks, length - blanks);
}

void copy_padded(const char* text, char* destination, std::size_t length) {
  const std::size_t copied = std::string_view(text).copy(destination, length);
  std::fill_n(destination + copied, length - copied, ' ');
}

}  // namespace berth::runtime::fortran
