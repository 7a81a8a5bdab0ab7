#!/usr/bin/env bash
# spin finds no fault in the models of the rings and of the collectives, and finds one when any part is left out.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

cp "$source_dir/tests/runtime/transport"/*.pml .

# verdict MODEL SPIN_OPTION...
verdict() {
  spin "${@:2}" -a "$1.pml"
  cc -w -O1 -DSAFETY pan.c -o pan
  ./pan >report
  if grep -q 'errors: 0$' report && ! grep -qE 'not completed|depth too small' report; then
    echo sound
  else
    grep -oE 'pan:1: (assertion violated|invalid end state)' report | cut -d' ' -f2-
  fi
}

same "$(verdict transport -DSENDERS=1)" sound
same "$(verdict transport -DSENDERS=2)" sound
grep 'states, stored' report
for barrier in sequence_release sequence_acquire consumed_release; do
  same "$(verdict transport -DSENDERS=1 -DWITHOUT=$barrier)" 'assertion violated'
done
for wake in packet_wake room_wake first_sleep_limit; do
  same "$(verdict transport -DWITHOUT=$wake)" 'invalid end state'
done
[[ $(verdict transport -DWITHOUT=atomic_claim) =~ ^(assertion|invalid) ]]

for tree in CHAIN STAR; do
  same "$(verdict collectives -D$tree)" sound
  grep 'states, stored' report
done
for barrier in flag_release done_release; do
  same "$(verdict collectives -DWITHOUT=$barrier)" 'assertion violated'
done
for wake in publish_wake done_wake first_sleep_limit; do
  same "$(verdict collectives -DWITHOUT=$wake)" 'invalid end state'
done
[[ $(verdict collectives -DWITHOUT=reuse_check) =~ ^(assertion|invalid) ]]
