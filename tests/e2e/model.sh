#!/usr/bin/env bash
# spin finds no fault in the model of the ring and of sleeping, and finds one when any part is left out.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

cp "$source_dir/tests/runtime/transport/transport.pml" .

# verdict SPIN_OPTION...
verdict() {
  spin "$@" -a transport.pml
  cc -w -DSAFETY pan.c -o pan
  ./pan >report
  if grep -q 'errors: 0$' report && ! grep -qE 'not completed|depth too small' report; then
    echo sound
  else
    grep -oE 'pan:1: (assertion violated|invalid end state)' report | cut -d' ' -f2-
  fi
}

same "$(verdict -DSENDERS=1)" sound
same "$(verdict -DSENDERS=2)" sound
grep 'states, stored' report
for barrier in sequence_release sequence_acquire consumed_release; do
  same "$(verdict -DSENDERS=1 -DWITHOUT=$barrier)" 'assertion violated'
done
for wake in packet_wake room_wake first_sleep_limit; do
  same "$(verdict -DWITHOUT=$wake)" 'invalid end state'
done
[[ $(verdict -DWITHOUT=atomic_claim) =~ ^(assertion|invalid) ]]
