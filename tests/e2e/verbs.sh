#!/usr/bin/env bash
# MPI and OpenSHMEM over a verbs device, which berth must find by itself. It is soft-RoCE, in an emulated machine.
if [[ ! -e /sys/class/infiniband/rxe0 ]]; then
  kernel=${BERTH_TEST_PEERS-}/kernel
  if [[ ! -d $kernel ]] || ! hash qemu-system-x86_64; then
    echo 'skipped: this needs contrib/install-packages cluster, and tests/support/install-peers in BERTH_TEST_PEERS'
    exit 77
  fi
  exec "$(dirname "$0")/../support/run-in-vm" "$kernel" "$0" "$(realpath "$1")"
fi
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
unset BERTH_SYSFS
runtime=$build/tests/runtime

holds "$(berth probe)" 'verbs device rxe0, port 1: Ethernet, active, 2.5 Gb/s'
holds "$(berth doctor || true)" "ok     network: the first choice of a job across nodes is libfabric's verbs;ofi_rxm on rxe0"

# The guest is one machine, and BERTH_TRANSPORT only makes its virtual nodes talk through a network.
up_with 'n[1-2]'
in_job() { output "$(submit "BERTH_TRANSPORT=ofi $1" -l nodes=2)"; }
packets() { cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts; }
# crosses COMMAND: it succeeds, and the device carries its data.
crosses() {
  local before report
  before=$(packets)
  report=$(in_job "$1")
  [[ $report != *'job failed'* && $report != *'uses TCP'* ]] || fail "$report"
  (($(packets) > before + 100)) || fail "$1 has sent only $(($(packets) - before)) packets"
  echo "$report"
}

holds "$(crosses "mpirun -M $runtime/mpi_tests --test-case='every send mode*,atomic accesses*,*freed or unmapped'")" \
  'Interconnect of ranks 0-1: verbs;ofi_rxm on rxe0'
crosses "oshrun $runtime/shmem/shmem_tests --test-case='*put*,*atomic*'"

# The adapter's own keys can be guessed, so only BERTH_RDMA=1 lets it write to a window.
crosses "BERTH_RDMA=1 mpirun $runtime/stopped_target"
crosses "BERTH_RDMA=1 mpirun $runtime/mpi_tests --test-case='*freed or unmapped'"

# An adapter that cannot be opened, or that libfabric does not offer, gives way to TCP, and the job says so.
report=$(in_job "FI_UNIVERSE_SIZE=1024 mpirun -M $runtime/traffic")
holds "$report" 'berth: this job uses TCP, although n1 has the adapter rxe0. A rank on n1 cannot open rxe0: '
[[ $report =~ 'Interconnect of ranks 0-1: '(net|tcp)' on d0' ]] || fail "$report"
holds "$(FI_VERBS_DEVICE_NAME=absent berth doctor || true)" 'libfabric does not offer the adapter rxe0.'
