#!/usr/bin/env bash
# 200 faults of each kind, at random and under load: no acknowledged job is lost or run twice.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir disk
mount -t tmpfs -o size=64m none disk
export BERTH_HOME=$work/disk/state
RANDOM=1
moment() { sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"; }

keep_submitting() {
  local number=0
  until [[ -e calm ]]; do
    ((++number))
    if id=$(submit "echo $number >>runs; exit 3" -o /dev/null 2>>refusals); then echo "$id $number" >>acknowledged; fi
    moment
  done
}

# storm FAULT: one job runs through all of it, and one waits.
storm() {
  local round id number
  rm -f calm go
  truncate --size 0 runs acknowledged refusals
  up_with 'n1 np=4'
  survivor=$(submit_held 'echo survivor >>runs')
  waiter=$(submit 'echo waiter >>runs' -W "depend=afterok:$survivor")
  keep_submitting &
  for ((round = 0; round < 200; round++)); do moment && $1; done
  touch calm
  wait $!
  up_with 'n1 np=4'
  same "$(states "$survivor" "$waiter")" RH
  touch go
  berth wait "$survivor" "$waiter"
  cut -d' ' -f1 acknowledged | { xargs berth wait 2>/dev/null || true; }
  same "$(cut -d' ' -f1 acknowledged | xargs qstat --json | jq -c '[.[].exit_status] | unique')" '[3]'
  same "$(sort runs | uniq -d)" ''
  same "$(comm -23 <(cut -d' ' -f2 acknowledged | sort) <(sort runs))" ''
  eventually is_idle
  echo "$1: $(wc -l <acknowledged) jobs acknowledged"
}
is_idle() { [[ $(pbsnodes --json | jq '.[0].free') == 4 ]]; }

has_server() { [[ -n $(server_pid) ]]; }
# A server that has lost the race to start may exit before it is killed.
kill_server() { eventually has_server && { server_pid | xargs -r kill -9 2>/dev/null || true; }; }
storm kill_server
same "$(sqlite3 "$BERTH_HOME/queue.db" 'PRAGMA integrity_check')" ok

fill_disk() { fallocate -l 60m disk/filler 2>/dev/null || true; cat /dev/zero >>disk/filler 2>/dev/null || true; }
fill_for_a_moment() { fill_disk && moment && rm disk/filler; }
storm fill_for_a_moment

# A job that ends on a full disk keeps its status, and a new one is refused.
rm go
job=$(submit_held 'touch ended; exit 5')
eventually test -e "$BERTH_HOME/spool/${job%%.*}/nodes"
fill_disk
head -c 9000000 /dev/zero | tr '\0' : >long-script
exits 2 'disk is full' qsub long-script
touch go
eventually test -e ended
sleep 0.2
rm disk/filler
exits 1 'exited with status 5' berth wait "$job"
berth down

libraries=(/usr/lib/*/faketime/libfaketime.so.1)
set_clock() { printf '%+d\n' "$1" >clock.new && mv clock.new clock; }
jump_clock() { set_clock $(((RANDOM - 16384) * 20)); }
set_clock 0
export FAKETIME_TIMESTAMP_FILE=$work/clock FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1
LD_PRELOAD=${libraries[0]} berth up >/dev/null
storm jump_clock

# A walltime is real time. A job from before a jump back does not wait for that time to come again, and a start time
# that a jump has passed is noticed.
set_clock 0
rm go
running=$(submit_held true -l walltime=1000,nodes=1:ppn=4)
queued=$(submit true)
later=$(submit true -a "$(date -d '+2 days' +%Y%m%d%H%M)")
set_clock -90000
berth down 2>/dev/null
LD_PRELOAD=${libraries[0]} berth up >/dev/null
touch go
berth wait "$running" "$queued"
same "$(states "$later")" W
set_clock 200000
berth wait "$later"
berth down
umount --lazy disk
