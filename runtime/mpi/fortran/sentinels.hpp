#pragma once

// Fortran has no pointer constants. MPI_IN_PLACE and its kin are variables, which MPI knows by their
// addresses. A program's own copy of such a variable takes the place of the library's when it is loaded.
namespace berth::runtime::fortran {

using Procedure = void (*)();

// In MPICH's ABI, mpi_f08 has other variables than mpif.h and the mpi module.
struct Sentinel {
  void* classic = nullptr;
  void* f08 = classic;

  bool is(const void* address) const { return address == classic || address == f08; }
};

struct Sentinels {
  Sentinel bottom;
  Sentinel in_place;
  Sentinel buffer_automatic;
  Sentinel status_ignore;
  Sentinel statuses_ignore;
  Sentinel errcodes_ignore;
  Sentinel argv_null;
  Sentinel argvs_null;
  Sentinel unweighted;
  Sentinel weights_empty;
  // This is what Fortran's predefined attribute keys add to C's.
  int key_offset;
};

// The file of each ABI defines this.
extern const Sentinels sentinels;

}  // namespace berth::runtime::fortran
