#!/usr/bin/env bash
# berth's Fortran header, module and library against Debian's MPICH.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

programs=$source_dir/tests/runtime/fortran

# Every constant has MPICH's value, in mpif.h and in the module.
for way in "include 'mpif.h'" 'use mpi'; do
  {
    echo "$way"
    sed -nE "s/ *PARAMETER \((\w+)=.*/print *, '\1', \1, kind(\1)/p" "$build/include/mpif.h" | grep -vE 'MPI_(SUB)?VERSION'
    echo 'print *, loc(MPI_IN_PLACE) - loc(MPI_BOTTOM), loc(MPI_STATUS_IGNORE) - loc(MPI_BOTTOM)'
    echo end
  } >constants.f90
  mpifort -ffree-line-length-none constants.f90 -o ours
  mpifort.mpich -O0 -ffree-line-length-none constants.f90 -o theirs
  diff <(./ours) <(./theirs)
  (($(./ours | wc -l) > 250))
done

# Each C function has all its Fortran names, and what MPICH's module leaves in programs is there too.
exported() { nm -D --defined-only "$1" | awk '{ print $3 }' | sort; }
exported "$build/lib/libmpifort.so.12" >our-names
exported "$(mpifort.mpich -print-file-name=libmpichfort.so.12)" >their-names
functions=$(exported "$build/lib/libmpich.so.12" | sed -nE '/_(c2f|f2c)$/d; s/^PMPI_//p' | paste -sd '|')
grep -iE "^p?mpi_($functions|\w+_fn|\w+_fn_null)_*$|^__mpi_(constants|sizeofs)_" their-names >wanted
same "$(comm -23 wanted our-names)" ''
(($(wc -l <wanted) > 2000))

# A program from either compiler passes on berth, and MPICH passes the same checks.
mpicc -c "$programs/c_side.c"
for source in bindings.f90 fixed_form.f; do
  mpifort -w "$programs/$source" c_side.o -o ours
  mpifort.mpich -w -O0 "$programs/$source" c_side.o -o theirs
  same "$(sorted mpirun -np 3 ./ours) $(sorted mpirun -np 2 ./theirs)" 'berth berth berth berth berth'
  same "$(sorted mpirun -mpi mpich -np 2 ./theirs)" 'MPICH MPICH'
done

# The module knows the standard's names for arguments, takes any buffer, and refuses a wrong call.
compile() { printf '%s\n' 'use mpi' 'integer e, r(1), s' 'complex(8) z(2, 2, 2)' "$@" end >call.f90 && mpifort call.f90; }
compile 'call MPI_Init(ierror=e)' 'call MPI_Sizeof(z, s, e)' \
  'call PMPI_Ibcast(comm=MPI_COMM_WORLD, buffer=z, count=s, datatype=MPI_BYTE, root=0, request=r(1), ierror=e)' \
  'call MPI_Waitall(count=1, array_of_requests=r, array_of_statuses=MPI_STATUSES_IGNORE, ierror=e)' \
  "print '(i0)', s" 'call MPI_Finalize(e)'
same "$(./a.out)" 16
exits 1 ierror compile 'call MPI_Barrier(MPI_COMM_WORLD)'
exits 1 'passed INTEGER(4) to INTEGER(8)' compile 'call MPI_Get_address(z, s, e)'
