#!/usr/bin/env bash
# A rank may go on for as long as it likes after the others have ended well, but only a minute after a failure.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# Rank 1 ends with this status after MPI_Finalize, and rank 0 goes on until the file `go` exists.
run_with_status() {
  mpirun -np 2 sh -c '"$0" >/dev/null; [ "$PMI_RANK" = 0 ] || { touch ended; exit "$1"; }
    until [ -e go ]; do sleep 0.2; done; echo results' "$build/tests/runtime/identify" "$1"
}
run_with_status 0 >results &
eventually test -e ended
exits 3 'rank 0 had not ended 60 seconds after rank 1' run_with_status 3
touch go
wait $!
same "$(<results)" results
