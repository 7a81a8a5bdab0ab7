#!/usr/bin/env bash
# berth's libraries under a launcher that offers only PMIx, which is Open MPI's. network.sh has the same across
# machines, and with a real srun.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

runtime=$build/tests/runtime
open_mpirun=(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none)
ranks() { "$@" "$runtime/identify" | cut -d' ' -f1,2 | sort | xargs; }

same "$(ranks "${open_mpirun[@]}" -np 3)" '0/3 berth 1/3 berth 2/3 berth'
"${open_mpirun[@]}" -np 3 "$runtime/mixed" 1
"${open_mpirun[@]}" -np 3 "$runtime/shmem/with_mpi" S+M+s+m
same "$(sorted "${open_mpirun[@]}" -np 1 "$runtime/program_number" : -np 2 "$runtime/program_number")" '0 1 1'
exits 7 '' "${open_mpirun[@]}" -np 2 "$runtime/misbehave" abort

# What libpmix leaks does not fail a program that looks for leaks.
mpicc -fsanitize=address "$source_dir/tests/runtime/identify.c" -o sanitized
"${open_mpirun[@]}" -np 2 ./sanitized >/dev/null

# With a libpmix that cannot be loaded, only a job that needs it fails. PMI-1 wins where both are offered.
mkdir broken
: >broken/libpmix.so.2
without_libpmix=(env LD_LIBRARY_PATH="$work/broken")
exits 15 'Install libpmix 4.2 or later' "${open_mpirun[@]}" -np 2 "${without_libpmix[@]}" "$runtime/identify"
same "$(ranks "${open_mpirun[@]}" -np 1 "${without_libpmix[@]}")" '0/1 berth'
same "$(ranks "${open_mpirun[@]}" -np 2 "${without_libpmix[@]}" mpirun -np 2)" '0/2 berth 0/2 berth 1/2 berth 1/2 berth'

exits 15 "cannot reach the launcher's PMIx server" env PMIX_NAMESPACE=gone PMIX_RANK=0 "$runtime/identify"
