#!/usr/bin/env bash
# Sourced by a benchmark of one machine, which has `here` and `build`. It installs conda-forge's Open MPI, MPICH
# and Intel MPI with micromamba, in BERTH_TEST_PEERS or else in the build directory.
# shellcheck disable=SC2154

installed=${BERTH_TEST_PEERS:-$build/peers}
"$here/../support/install-peers" "$installed" >&2
[[ -d $installed/impi ]] || micromamba create --quiet --yes --prefix "$installed/impi" --channel conda-forge impi_rt >&2
cores=$("$build/bin/berth" probe --json | jq .cores)
# A machine takes at most 1,024 ranks.
# shellcheck disable=SC2034
rank_counts=("$cores" $((cores <= 256 ? 4 * cores : 1024)))

# can_run MPI RANKS: MPICH spins, and is a thousand times slower with more ranks than cores.
can_run() {
  [[ $1 != mpich5 ]] || (($2 <= cores))
}

# launch ompi5|mpich5|impi|berth RANKS PROGRAM ARGUMENT...: each MPI with the best settings that it has here.
# A peer's library is preloaded, since a program from conda-forge would find the one beside it first.
launch() {
  local binding=core yielding=() bin=$installed/$1/bin lib=$installed/$1/lib
  local mpich_libraries=$lib/libmpi.so.12:$lib/libmpicxx.so.12:$lib/libmpifort.so.12
  if (($2 > cores)); then binding=none yielding=(I_MPI_THREAD_YIELD=2 I_MPI_SPIN_COUNT=1 I_MPI_PIN=0); fi
  case $1 in
    ompi5)
      "$bin/mpirun" --allow-run-as-root --oversubscribe --bind-to $binding --mca pml ob1 --mca btl self,sm \
        -x "LD_PRELOAD=$lib/libmpi.so.40" -np "${@:2}"
      ;;
    mpich5) "$bin/mpiexec" -bind-to $binding -genv LD_PRELOAD "$mpich_libraries" -np "${@:2}" ;;
    impi)
      env "LD_LIBRARY_PATH=$lib" I_MPI_FABRICS=shm "${yielding[@]}" "$bin/mpiexec.hydra" \
        -genv LD_PRELOAD "$mpich_libraries" -np "${@:2}"
      ;;
    berth) "$build/bin/mpirun" -bind-to $binding -np "${@:2}" ;;
  esac </dev/null
}
