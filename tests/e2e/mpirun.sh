#!/usr/bin/env bash
# mpirun: starting ranks, and ending the job when one fails.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

misbehave=$build/tests/runtime/misbehave
node=$(hostname -s)
all_gone() {
  local pid
  for pid in $(<pids); do eventually gone "$pid"; done
}

same "$(mpirun printenv PMI_SIZE)" 1
same "$(mpiexec -n 3 printenv PMI_RANK | sort | xargs)" '0 1 2'
same "$(mpirun -H localhost -ppn 2 printenv BERTH_NODE | xargs)" "$node $node"
printf 'localhost:2\r\n%s\r\n' "$node" >hosts
same "$(mpirun -m hosts printenv MPI_LOCALNRANKS | xargs)" '3 3 3'
same "$(mpirun -np 1 printf '[%s]' -np '' 'a b' --help)" '[-np][][a b][--help]'
same "$(echo input | mpirun -np 3 cat)" input
same "$(nohup mpirun sh -c 'kill -HUP $$; echo alive' 2>&1 </dev/null)" alive
cp "$misbehave" in-this-directory
mpirun -np 2 in-this-directory not >/dev/null

exits 127 'no executable file "absent"' mpirun absent
exits 2 'the option -nolocal is not supported' mpirun -nolocal true
exits 2 '-np is "0"' mpirun -np 0 true
exits 2 'limit of 1024' mpirun -np 1025 true

# Each kind of failure names the rank, gives its status and leaves no process.
fails() {
  exits "$1" "$2" sh -c "mpirun -np 4 '$misbehave' $3 >pids"
  all_gone
}
fails 137 "rank 3 on $node was killed by signal 9" crash
fails 3 "rank 3 on $node exited with status 3" fail
fails 4 "rank 3 on $node exited with status 4" fail-late
fails 1 "rank 3 on $node exited without calling MPI_Finalize" leave
fails 7 "rank 3 on $node aborted the job with code 7" abort
fails 1 'aborted the job with code 256' abort-256
fails 6 'rank 3: MPI_Send: Invalid rank: the rank is 4, outside the communicator' bad-rank
exits 1 "rank 1 on $node exited without calling MPI_Init" mpirun -np 2 sh -c "[ \$PMI_RANK = 1 ] || exec '$misbehave' not"

# So does the end of mpirun, or of its launcher.
hang_then() {
  : >pids
  mpirun -np 4 "$misbehave" hang >pids 2>errors &
  local mpirun=$! status=0
  eventually has_lines 4 pids
  if [[ $2 == mpirun ]]; then kill "-$1" "$mpirun"; else kill "-$1" "$(awk 'NR == 1 { print $2 }' pids)"; fi
  wait "$mpirun" || status=$?
  same "$status" "$3"
  holds "$(cat errors)" "$4"
  all_gone
}
hang_then TERM mpirun 143 'ending the job on signal 15'
hang_then KILL mpirun 137 ''
hang_then KILL launcher 1 "lost the launcher on $node"

# A job that can never go on is ended, and one that is only slow is not.
fails 1 "rank 3 on $node: MPI_Recv, waiting for a message from rank 0 with tag 7" deadlock
fails 1 "rank 1 on $node: MPI_Ssend, waiting for rank 2 to receive a message with tag 7" send-first
fails 1 "no receive matches a message from rank 3 with tag 8
        ranks 1-3 on $node: MPI_Finalize" stray
fails 1 "rank 3 on $node: MPI_" threads-deadlock
same "$(mpirun -np 4 "$misbehave" slow 2>&1 >/dev/null)" ''
same "$(mpirun -np 2 "$misbehave" threads-slow 2>&1 >/dev/null)" ''

# Nor is one whose rank is stopped in the middle of a wait, as a debugger would stop it.
: >pids
mpirun -np 3 "$misbehave" chatter >pids 2>errors &
eventually has_lines 3 pids
stopped=$(awk 'NR == 1 { print $1 }' pids)
kill -STOP "$stopped"
sleep 3
kill -CONT "$stopped"
kill $!
wait $! || same $? 143
same "$(cat errors)" 'mpirun: ending the job on signal 15 (Terminated).'

# Signals reach every rank.
mpirun -np 2 bash -c 'trap "echo USR1" USR1; trap "echo TERM; exit" TERM; echo ready; while :; do sleep 0.02; done' >heard &
eventually has_lines 2 heard
kill -USR1 $!
eventually has_lines 4 heard
kill -TERM $!
wait $! || same $? 143
same "$(xargs <heard)" 'ready ready USR1 USR1 TERM TERM'

# Lines stay whole, however they are written, and a reader may leave early.
mpirun -np 8 sh -c 'for _ in $(seq 200); do printf "$PMI_RANK"; printf "$PMI_RANK"; echo "$PMI_RANK"; done' >lines
same "$(sort lines | uniq -c | xargs)" '200 000 200 111 200 222 200 333 200 444 200 555 200 666 200 777'
same "$(mpirun -np 3 sh -c 'head -c 500000 /dev/zero | tr "\\0" "$PMI_RANK"; echo' | tr -s 0-9 | sort | xargs)" '0 1 2'
same "$(mpirun -np 2 yes | head -n 1 || echo $?)" $'y\n141'
exits 1 'No space left' sh -c 'mpirun echo lost >/dev/full'

# The first failure gives the status.
exits 5 'rank 1' mpirun -np 2 sh -c '[ "$PMI_RANK" = 1 ] && exit 5; sleep 30; exit 6'

# In a job, the message names the node, and ranks keep to the allocation.
up_with 'n[1-3] np=2'
holds "$(output "$(submit "mpirun '$misbehave' crash" -l nodes=2:ppn=2)" 2>/dev/null)" 'rank 3 on n2 was killed by signal 9'
holds "$(output "$(submit 'mpirun -H n3 true' -l nodes=2)" 2>/dev/null)" "n3 is not one of this job's nodes"
same "$(output "$(submit 'mpirun -ppn 1 printenv BERTH_NODE' -l nodes=2:ppn=2)" | sort | xargs)" 'n1 n2'
