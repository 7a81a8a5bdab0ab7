#include <mpi.h>

#include "runtime/mpi/fortran/sentinels.hpp"

namespace berth::runtime::fortran {

// Each is a common block of its own, which all three interfaces share. The linker warns if a program's block
// is more strictly aligned, and gfortran aligns to a vector's size.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
alignas(64) MPI_Fint mpi_fortran_bottom_;
alignas(64) MPI_Fint mpi_fortran_in_place_;
alignas(64) MPI_Status mpi_fortran_status_ignore_;
alignas(64) MPI_Status mpi_fortran_statuses_ignore_;
alignas(64) MPI_Fint mpi_fortran_errcodes_ignore_;
alignas(64) char mpi_fortran_argv_null_;
alignas(64) char mpi_fortran_argvs_null_;
alignas(64) MPI_Fint mpi_fortran_unweighted_;
alignas(64) MPI_Fint mpi_fortran_weights_empty_;
}
// NOLINTEND(readability-identifier-naming)

constinit const Sentinels sentinels{.bottom = {&mpi_fortran_bottom_},
                                    .in_place = {&mpi_fortran_in_place_},
                                    .buffer_automatic = {},
                                    .status_ignore = {&mpi_fortran_status_ignore_},
                                    .statuses_ignore = {&mpi_fortran_statuses_ignore_},
                                    .errcodes_ignore = {&mpi_fortran_errcodes_ignore_},
                                    .argv_null = {&mpi_fortran_argv_null_},
                                    .argvs_null = {&mpi_fortran_argvs_null_},
                                    .unweighted = {&mpi_fortran_unweighted_},
                                    .weights_empty = {&mpi_fortran_weights_empty_},
                                    .key_offset = 0};

}  // namespace berth::runtime::fortran
