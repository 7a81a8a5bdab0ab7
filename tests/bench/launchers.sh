#!/usr/bin/env bash
# Sourced by a benchmark of one machine, which has `build`.
# shellcheck disable=SC2154

# launch openmpi|mpich|berth RANKS PROGRAM ARGUMENT...: each peer with the best settings that it has here.
launch() {
  local binding=core
  if (($2 > $(nproc))); then binding=none; fi
  case $1 in
    openmpi)
      mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to $binding --mca pml ob1 --mca btl self,vader -np "${@:2}"
      ;;
    mpich) mpirun.mpich -bind-to $binding -np "${@:2}" ;;
    berth) "$build/bin/mpirun" -np "${@:2}" ;;
  esac </dev/null
}

# measure MPI RANKS WORKLOAD BYTES: berth runs MPICH's binary.
measure() {
  launch "$1" "$2" "$work/${1/berth/mpich}" "${@:3}"
}
