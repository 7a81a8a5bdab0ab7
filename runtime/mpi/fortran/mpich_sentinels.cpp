#include <mpi.h>

#include "runtime/mpi/fortran/sentinels.hpp"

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

struct CharacterBlock {
  char argvs_null;
  char argv_null;
};

// These are the common blocks of mpif.h. The linker warns if a program's block is more strictly aligned, and
// gfortran aligns to a vector's size.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
alignas(64) FirstBlock mpipriv1_;
alignas(64) SecondBlock mpipriv2_;
alignas(64) CharacterBlock mpiprivc_;
alignas(64) MPI_Fint mpifcmb5_;
alignas(64) MPI_Fint mpifcmb9_;
alignas(64) MPI_Fint mpifcmba_;
}
// NOLINTEND(readability-identifier-naming)

// The module mpi_f08_link_constants defines these.
extern MPI_Fint f08_bottom asm("MPIR_F08_MPI_BOTTOM");
extern MPI_Fint f08_in_place asm("MPIR_F08_MPI_IN_PLACE");
extern MPI_Status f08_status_ignore asm("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
extern MPI_Status f08_statuses_ignore asm("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern MPI_Fint f08_buffer_automatic asm("__mpi_f08_link_constants_MOD_mpi_buffer_automatic");
extern MPI_Fint f08_errcodes_ignore asm("__mpi_f08_link_constants_MOD_mpi_errcodes_ignore");
extern char f08_argv_null asm("__mpi_f08_link_constants_MOD_mpi_argv_null");
extern char f08_argvs_null asm("__mpi_f08_link_constants_MOD_mpi_argvs_null");
extern MPI_Fint f08_unweighted asm("__mpi_f08_link_constants_MOD_mpi_unweighted");
extern MPI_Fint f08_weights_empty asm("__mpi_f08_link_constants_MOD_mpi_weights_empty");

constinit const Sentinels sentinels{.bottom = {&mpipriv1_.bottom, &f08_bottom},
                                    .in_place = {&mpipriv1_.in_place, &f08_in_place},
                                    .buffer_automatic = {&mpifcmba_, &f08_buffer_automatic},
                                    .status_ignore = {&mpipriv1_.status_ignore, &f08_status_ignore},
                                    .statuses_ignore = {&mpipriv2_.statuses_ignore, &f08_statuses_ignore},
                                    .errcodes_ignore = {&mpipriv2_.errcodes_ignore, &f08_errcodes_ignore},
                                    .argv_null = {&mpiprivc_.argv_null, &f08_argv_null},
                                    .argvs_null = {&mpiprivc_.argvs_null, &f08_argvs_null},
                                    .unweighted = {&mpifcmb5_, &f08_unweighted},
                                    .weights_empty = {&mpifcmb9_, &f08_weights_empty},
                                    .key_offset = 1};

}  // namespace berth::runtime::fortran
