#!/usr/bin/env bash
# Valgrind sees received data as defined.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

program=$build/tests/runtime/neighbours
checked=(valgrind --quiet --error-exitcode=9)
mpirun -np 2 "${checked[@]}" "$program" >said
has_lines 2 said
# The peers of the one rank under Valgrind must not write to it either.
mpirun -np 1 "${checked[@]}" "$program" : -np 2 "$program" >said
has_lines 3 said
mpirun -np 2 "${checked[@]}" "$build/tests/runtime/shmem/with_mpi" S+M+s+m
