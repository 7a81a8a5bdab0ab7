#!/usr/bin/env bash
# Sourced by a benchmark. It moves it into namespaces and a directory of its own, and starts a Slurm there
# that has one node of 64 slots and is tuned for short jobs.
set -euo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "$0")")
build=$(realpath "${1:?usage: $0 BUILD_DIRECTORY [ROUNDS]}")
if (($$ != 1)); then
  "$here/../../contrib/install-packages" cluster
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  unshare --net --pid --fork --mount-proc --wd="$work" "$(realpath "$0")" "$build" "${@:2}"
  exit
fi

ip link set lo up
# Slurm resolves no address, not even loopback's, while there is only that one.
ip address add 192.0.2.1/32 dev lo
export BERTH_SITE=/dev/null BERTH_HOME=$PWD/berth TMPDIR=$PWD
# shellcheck source=tests/support/slurm.sh
source "$here/../support/slurm.sh"
configure_slurm 127.0.0.1 'NodeName=n1 NodeAddr=127.0.0.1 CPUs=64'
slurmctld
slurmd -N n1
