#!/usr/bin/env bash
# Sourced by the Torque test, with `berth sched` running. One daemon after another hangs.
# shellcheck disable=SC2016,SC2154 # The jobs expand the first kind, and the test sets the second.

signal_mom() { kill "-$1" "$(on "$2" cat "$torque_home/mom_priv/mom.lock" | tr -dc 0-9)"; }
doctor_finds() { [[ $(berth doctor || true) == *"FAULT  $1"* ]]; }

# The server still has n4 as up. Its own job waits and says why, and others go elsewhere, although n4 is the
# scheduler's first choice.
signal_mom STOP n4
named=$(ann_submits hostname -l nodes=n4)
sister=$(ann_submits hostname -l nodes=n2+n4)
anywhere=$(ann_submits hostname)
same "$(ann_runs hostname -l nodes=n1)" n1
[[ $(output_of "$anywhere") == n[123] ]]
sched_said 'pbs_mom on n4 has not answered for 6 s.'
for job in "$named" "$sister"; do eventually comment_says "$job" 'pbs_mom does not answer on n4.'; done
same "$(about "$named" rule)" offline
doctor_finds 'mom: pbs_mom has not answered in 6 s on n4,'
signal_mom CONT n4
same "$(output_of "$named") $(output_of "$sister")" 'n4 n2'
sched_said 'pbs_mom on n4 no longer hangs.'

# A mom can also hang just after it has answered the scheduler. A real one cannot be made to do so on cue.
if [[ -z $real_torque ]]; then
  "$torque/bin/qmgr" -c 'on next runjob stop_mom'
  stuck=$(ann_submits hostname -l nodes=n4)
  eventually says "$stuck" state R
  [[ $(ann_runs hostname) == n[123] ]]
  eventually sched_said "The start of job $stuck on n4 has had no answer for 6 s."
  doctor_finds "jobs: the start of $stuck has waited for pbs_mom on n4"
  signal_mom CONT n4
  same "$(output_of "$stuck")" n4
fi

kill -STOP "$(server_process)"
kill -HUP "$scheduler"
doctor_finds "server: Torque's server has not answered in 6 s"
eventually sched_said "Torque's server has not listed its jobs and nodes in 6 s."
kill -CONT "$(server_process)"
same "$(ann_runs 'echo ran')" ran

kill -STOP "$scheduler"
doctor_finds 'scheduler: a scheduler listens, but has not answered'
kill -CONT "$scheduler"
