#!/usr/bin/env bash
# berth's Fortran header, modules and libraries against Debian's MPICH and Open MPI.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

programs=$source_dir/tests/runtime/fortran
on_berth() { mpirun -mpi berth "$@"; }

# Each constant that Debian's MPICH has too has its value, in mpif.h and in both modules. That MPICH is of an
# earlier standard, and was built without MPI_INTEGER16.
constants() { sed -nE 's/ *PARAMETER *\((\w+)=.*/\1/p' "$1" | sort; }
mpich_header=$(pkg-config --variable=includedir mpich)/mpif.h
comm -12 <(constants "$build/include/mpif.h") <(constants "$mpich_header") | grep -vE 'VERSION$|INTEGER16' >names
for way in "include 'mpif.h'" 'use mpi' 'use mpi_f08'; do
  # MPICH's mpi_f08 counts a terminator in the lengths of strings, which the standard does only for C.
  if [[ $way == *f08 ]]; then sed -i /MPI_MAX_/d names; fi
  {
    echo "$way"
    sed -E "s/.*/print *, '&', &, storage_size(&)/" names
    if [[ $way != *f08 ]]; then
      echo 'print *, loc(MPI_IN_PLACE) - loc(MPI_BOTTOM), loc(MPI_STATUS_IGNORE) - loc(MPI_BOTTOM)'
      echo 'print *, loc(MPI_ERRCODES_IGNORE) - loc(MPI_STATUSES_IGNORE), loc(MPI_ARGV_NULL) - loc(MPI_ARGVS_NULL)'
    fi
    echo end
  } >constants.f90
  mpifort -ffree-line-length-none constants.f90 -o ours
  mpifort.mpich -O0 -ffree-line-length-none constants.f90 -o theirs
  diff <(./ours) <(./theirs)
  (($(./ours | wc -l) > 230))
done

# Each predefined handle has Open MPI's value. The C library lacks the datatypes that are left out.
sed -nE 's/ *parameter \((MPI_\w+)=([0-9]+)\)/\1 \2/p' "$(mpicc.openmpi --showme:incdirs | cut -d' ' -f1)"/mpif-{,io-}handles.h |
  grep -vE '^MPI_(2COMPLEX|2DOUBLE_COMPLEX|REAL2|CXX_COMPLEX) ' >handles
awk '$4 ~ /^ompi_.*=/ { sub(/.*=/, "", $4); print $1, $4 }' "$source_dir/runtime/mpi/bindings/constants.txt" >our-handles
same "$(grep -vxFf our-handles handles)" ''
(($(wc -l <handles) > 90))

# Each C function has all its Fortran names, and what the modules leave in programs is there too.
exported() { nm -D --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort -u; }
functions=$(exported "$build/lib/libmpich.so.12" | sed -nE '/_(c2f|f2c|c2f08|f082c)$/d; s/^PMPI_//p' | paste -sd '|')
# has_their_symbols OUR_LIBRARY THEIR_LIBRARY...
has_their_symbols() {
  exported "${@:2}" | grep -iE "^p?mpir?_($functions|\w+_fn|\w+_fn_null|sizeof\w+)(_cptr|_f08(ts)?(_large)?)?_*$|^__mpi_|^mpi_fortran|^mpir_f08" |
    grep -vE '^P?MPI_[A-Z][a-z_]|_c_interface|_assign_|_(c2f|f2c)$|MOD_mpi_(2complex|2double_complex|real2|cxx_complex)$' >wanted
  same "$(comm -23 wanted <(exported "$build/lib/$1"))" ''
  (($(wc -l <wanted) > 4000))
}
has_their_symbols libmpifort.so.12 "$(gfortran -print-file-name=libmpichfort.so.12)"
openmpi_libraries=$(dirname "$(gfortran -print-file-name=libmpi_mpifh.so.40)")
has_their_symbols libmpi_mpifh.so.40 "$openmpi_libraries"/libmpi_{mpifh,usempi_ignore_tkr,usempif08}.so.40

# A program from each compiler passes on berth, and the other two MPIs pass the same checks.
mpicc -c "$programs/c_side.c" -o berth.o
mpicc.openmpi -c "$programs/c_side.c" -o openmpi.o
# build_with berth|mpich|openmpi SOURCE: the program gets the MPI's name.
build_with() {
  case $1 in
    berth) mpifort -w "$programs/$2" berth.o -o berth ;;
    mpich) mpifort.mpich -w -O0 -DMPICH "$programs/$2" berth.o -o mpich ;;
    openmpi) mpifort.openmpi -w -fallow-argument-mismatch -DMPI_Alltoallw_init=MPIX_Alltoallw_init \
      "$programs/$2" openmpi.o -o openmpi ;;
  esac
}
for source in bindings.F90 fixed_form.f f08.f90; do
  for mpi in berth mpich openmpi; do
    build_with $mpi $source
    same "$(sorted on_berth -np 3 ./$mpi)" 'berth berth berth'
  done
  same "$(sorted mpirun -mpi mpich -np 2 ./mpich)" 'MPICH MPICH'
  same "$(sorted mpirun -mpi openmpi -np 2 ./openmpi)" 'Open Open'
done

for mpi in berth mpich openmpi; do
  build_with $mpi spawn.f90
  same "$(sorted on_berth -np 2 ./$mpi)" 'child child[a b][c] child[fullsize]'
done
for mpi in berth mpich; do
  build_with $mpi sections.f90
  exits 0 'MPI_Win_create: this call cannot use an array section with such gaps' on_berth -np 3 ./$mpi
done
build_with berth with_c.f90
on_berth -np 3 ./berth
build_with berth mpi5.f90
on_berth -np 1 ./berth

# The modules know the standard's names for arguments, take any buffer, and refuse a wrong call.
compile() { printf '%s\n' "use $1" 'integer e, r(1), s' 'complex(8) z(2, 2, 2)' "${@:2}" end >call.f90 && mpifort call.f90; }
compile mpi 'call MPI_Init(ierror=e)' 'call MPI_Sizeof(z, s, e)' \
  'call PMPI_Ibcast(comm=MPI_COMM_WORLD, buffer=z, count=s, datatype=MPI_BYTE, root=0, request=r(1), ierror=e)' \
  'call MPI_Waitall(count=1, array_of_requests=r, array_of_statuses=MPI_STATUSES_IGNORE, ierror=e)' \
  "print '(i0, 2l1)', s, MPI_Comm(1) == MPI_Comm(1), MPI_Op(1) /= MPI_Op(1)" 'call MPI_Finalize(e)'
same "$(./a.out)" 16TF
exits 1 ierror compile mpi 'call MPI_Barrier(MPI_COMM_WORLD)'
exits 1 'passed INTEGER(4) to INTEGER(8)' compile mpi 'call MPI_Get_address(z, s, e)'
compile mpi_f08 'call MPI_Bcast(comm=MPI_COMM_WORLD, buffer=z, count=s, datatype=MPI_BYTE, root=0)'
exits 1 'no specific subroutine' compile mpi_f08 'call MPI_Barrier(MPI_SUM)'
