#!/usr/bin/env bash
# MPI and OpenSHMEM between two nodes, over the tcp provider of conda-forge's libfabric.
libraries=${BERTH_TEST_PEERS-}/libfabric/lib
if [[ ! -d $libraries ]]; then echo 'skipped: this needs tests/support/install-peers in BERTH_TEST_PEERS' && exit 77; fi
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

start_nodes 2
runtime=$build/tests/runtime
newer=(-H 'n1:2,n2' -x "LD_LIBRARY_PATH=$libraries")

report=$(mpirun "${newer[@]}" -M -x LD_DEBUG=libs "$runtime/traffic" 2>&1)
holds "$report" "calling init: $libraries/libfabric.so.1"
holds "$report" 'Interconnect of ranks 0-2: tcp on eth0'
mpirun "${newer[@]}" "$runtime/mpi_tests"
oshrun "${newer[@]}" "$runtime/shmem/shmem_tests"
