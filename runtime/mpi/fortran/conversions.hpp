#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <string>
#include <vector>

// Fortran's arguments in C's terms. Integer handles, LOGICALs and the fields of a status need no change.
namespace berth::runtime::fortran {

struct FirstBlock {
  MPI_Fint bottom;
  MPI_Fint in_place;
  MPI_Status status_ignore;
};

struct SecondBlock {
  MPI_Status statuses_ignore;
  MPI_Fint errcodes_ignore;
};

// The common blocks of mpif.h. A program's own copies take the place of these when it is loaded.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::visibility("default")]] extern FirstBlock mpipriv1_;
[[gnu::visibility("default")]] extern SecondBlock mpipriv2_;
[[gnu::visibility("default")]] extern MPI_Fint mpifcmb5_;
[[gnu::visibility("default")]] extern MPI_Fint mpifcmb9_;
}
// NOLINTEND(readability-identifier-naming)

void* c_buffer(void* buffer);
MPI_Status* c_status(MPI_Fint* status);
int* c_weights(MPI_Fint* weights);
std::vector<MPI_Aint> widened(const MPI_Fint* values, int count);

// Returns a Fortran string without its trailing blanks.
std::string trimmed(const char* text, std::size_t length);
// This drops the leading blanks too, as the standard requires for info keys and values.
std::string stripped(const char* text, std::size_t length);

// Holds the longest text that any function returns.
using TextResult = std::array<char, MPI_MAX_LIBRARY_VERSION_STRING>;
void copy_padded(const char* text, char* destination, std::size_t length);

}  // namespace berth::runtime::fortran
