#!/usr/bin/env bash
# Debian's parallel HDF5, which was built for MPICH, on berth's MPI-IO.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

read -ra hdf5 < <(pkg-config --cflags --libs hdf5-mpich)
mpicc.mpich "$source_dir/tests/runtime/mpi/parallel_hdf5.c" "${hdf5[@]}" -o tables

# Four tables of 120 by 60.
all='28800 cells'
mkdir files
same "$(mpirun -np 4 ./tables write files/ours.h5)" "berth: $all"
same "$(mpirun -np 3 ./tables read files/ours.h5)" "berth: $all"
same "$(ls -A files)" ours.h5

# Each library reads what the other wrote, so no fault in writing hides behind its twin in reading.
same "$(mpirun.mpich -np 2 ./tables read files/ours.h5)" "MPICH: $all"
same "$(mpirun.mpich -np 2 ./tables write files/theirs.h5)" "MPICH: $all"
same "$(mpirun -np 5 ./tables read files/theirs.h5)" "berth: $all"
