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

# without PARTS VERDICT MODEL SPIN_OPTION...: the model gets that verdict when any one of the parts is left out.
without() {
  local part
  for part in $1; do same "$(verdict "${@:3}" "-DWITHOUT=$part")" "$2"; done
}

same "$(verdict transport -DSENDERS=1)" sound
same "$(verdict transport -DSENDERS=2)" sound
grep 'states, stored' report
without 'sequence_release sequence_acquire consumed_release' 'assertion violated' transport -DSENDERS=1
without 'packet_wake room_wake first_sleep_limit' 'invalid end state' transport
[[ $(verdict transport -DWITHOUT=atomic_claim) =~ ^(assertion|invalid) ]]

for tree in CHAIN STAR; do
  same "$(verdict collectives -D$tree)" sound
  grep 'states, stored' report
done
without 'flag_release done_release' 'assertion violated' collectives
without 'publish_wake done_wake first_sleep_limit' 'invalid end state' collectives
[[ $(verdict collectives -DWITHOUT=reuse_check) =~ ^(assertion|invalid) ]]
