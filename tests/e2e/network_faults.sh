#!/usr/bin/env bash
# No fault on another machine, or on the way to it, leaves a job hanging or anything behind.
# shellcheck disable=SC2016 # The ranks expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

start_nodes 3
misbehave=$build/tests/runtime/misbehave

no_process() { ! pgrep -f "^($misbehave|$build/bin/berth|ssh) " >/dev/null; }
nothing_left() {
  eventually no_process
  same "$(find /dev/shm "$TMPDIR" -mindepth 1; on n2 ls /dev/shm; on n3 ls /dev/shm)" ''
}
# start HOW OPTION...: two ranks on each node, in the background.
start() {
  : >pids
  mpirun -H n1:2,n2:2,n3:2 "${@:2}" "$misbehave" "$1" >pids 2>errors &
  mpirun=$!
  eventually has_lines 6 pids
}
ends() {
  local status=0
  wait "$mpirun" || status=$?
  same "$status: $(<errors)" "$1: $(<errors)"
  holds "$(<errors)" "$2"
  nothing_left
}
# filter NODE RULE...: nftables on the node's incoming packets. Without a rule it lets all in again.
filter() {
  local rules=''
  if (($# > 1)); then rules="table inet test { chain in { type filter hook input priority 0; ${*:2}; }; }"; fi
  ip netns exec "$1" nft "flush ruleset; $rules"
}
on_node() { ip netns pids "$1" | grep -xFf <(pgrep -f "$2"); }

# A rank dies.
start crash
ends 137 'rank 5 on n3 was killed by signal 9'
start abort
ends 7 'rank 5 on n3 aborted the job with code 7'
start chatter
kill -KILL "$(on_node n2 "^$misbehave" | head -n 1)"
ends 137 'on n2 was killed by signal 9'

exits 134 'ranks 0-2: MPI_Sendrecv_replace' mpirun -H n1,n2,n3:2 "$build/tests/runtime/crashes" abort
nothing_left

# A launcher or mpirun itself is killed.
start chatter
kill -KILL "$(on_node n2 'agent launch$')"
ends 1 'lost the launcher on n2'
start chatter
kill -KILL "$mpirun"
ends 137 ''
start hang
kill -TERM "$mpirun"
ends 143 'ending the job on signal 15'

# A deadlock, and a job that is only slow.
start deadlock
ends 1 'rank 3 on n2: MPI_Recv, waiting for a message from rank 4 with tag 7'
holds "$(<errors)" 'ranks 0-5: MPI_Recv'
start window-deadlock
ends 1 'rank 3 on n2: MPI_Win_lock, waiting for the lock of a window on rank 4'
holds "$(<errors)" 'deadlock: every rank is blocked'
start slow -t 2
ends 0 ''
same "$(<errors)" ''

# A node never connects: ssh is refused, or hangs, or the way back is closed.
filter n3 tcp dport 22 reject with tcp reset
exits 1 'n3: ssh: connect to host n3 port 22: Connection refused' mpirun -H n1,n2,n3 "$misbehave" not
filter n3 drop
exits 1 'n3 did not connect back within 3 seconds' mpirun -t 3 -H n1,n2,n3 "$misbehave" not
filter n3 tcp dport != 22 drop
exits 1 'n3' mpirun -t 3 -H n1,n2,n3 "$misbehave" not
filter n3
nothing_left

# -listen-addr finds another way back.
ip address add 192.0.2.9/24 dev eth0
filter n3 ip saddr 192.0.2.1 tcp dport != 22 drop
same "$(mpirun -t -1 -listen-addr n9 -H n3 hostname)" n3
filter n3

# A node is cut off from all, while the job is busy or idle. It ends its own ranks, with the cut still there.
for how in chatter hang; do
  start $how -t 3
  filter n3 drop
  ends 1 n3
  filter n3
done

# Two nodes are cut off from each other, but not from mpirun.
for case in 'chatter:MPI_Barrier, waiting for rank 1' 'window-chatter:MPI_Win_'; do
  : >pids
  mpirun -t 3 -H n2,n3 "$misbehave" "${case%%:*}" >pids 2>errors &
  mpirun=$!
  eventually has_lines 2 pids
  filter n3 ip saddr 192.0.2.2 drop
  ends 1 'A node seems cut off'
  holds "$(<errors)" "rank 0 on n2: ${case#*:}"
  filter n3
done

# Callers without the secret change nothing. The node is held back until they have all tried.
printf '#!/bin/bash\nread -rN 64 secret\necho "$secret" >secret\necho "$*" >command\nuntil [ -e go ]; do sleep 0.02; done\nprintf %%s "$secret" | ssh "$@"\n' >held-ssh
chmod +x held-ssh
mpirun -ssh ./held-ssh -H n1,n2 "$misbehave" not >pids 2>errors &
mpirun=$!
eventually test -s command
port=$(grep -oP 'connect \W?n1:\K[0-9]+' command)
if cat /proc/[0-9]*/cmdline /proc/"$mpirun"/environ 2>/dev/null | grep -aFf secret; then fail 'the secret can be seen'; fi
for _ in {1..300}; do exec {silent}<>"/dev/tcp/n1/$port"; done
exec {wrong}<>"/dev/tcp/n1/$port"
tr 0-9a-f 1-9a-f0 <secret | tr -d '\n' >&"$wrong"
same "$(cat <&"$wrong")" ''
head -c 1000000 /dev/urandom 2>/dev/null >"/dev/tcp/n1/$port" || true
head -c 63 secret >&"$silent"
touch go
ends 0 ''
has_lines 2 pids
