#!/usr/bin/env bash
# Jobs that spawn, connect to and join each other, and sessions without MPI_Init.
# shellcheck disable=SC2016 # They are text for the children.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

ln -s "$build/tests/runtime/dynamic" .
child="child on $(hostname -s) with $(nproc) CPUs"

same "$(mpirun -np 3 ./dynamic sessions | xargs)" '0 0 3 0 6 0'

# Any argument reaches the children as it is. They are not held to the one CPU of a bound parent.
same "$(mpirun -np 2 -bind-to hwthread ./dynamic spawn - 2 ./dynamic child | sort -u)" "4 worked together"$'\n'"$child"
same "$(./dynamic spawn - 1 ./dynamic child : :: '' '-np' '$(a) b' | sort)" \
  "2 worked together"$'\n'"$child [:] [::] [] [-np] [\$(a) b]"

# In a job, children take the slots after their parents', and no host outside it.
up_with 'n[1-3] np=2'
in_job() { output "$(submit "$1" -l nodes=2:ppn=2)"; }
same "$(in_job 'mpirun -np 1 ./dynamic spawn - 3 ./dynamic child' | awk '/child/ { print $3 }' | sort | xargs)" 'n1 n2 n2'
refusal=$(in_job 'mpirun -np 2 ./dynamic spawn n3 1 ./dynamic child')
holds "$refusal" "n3 is not one of this job's nodes"
same "$(grep -c 'not spawned' <<<"$refusal")" 2
holds "$(mpirun -env PBS_NODEFILE /absent ./dynamic spawn - 1 ./dynamic child)" "$child"

# A spawn that fails is an error on every parent, and a child that dies ends them. Neither hangs.
for command in ./absent true; do same "$(mpirun -np 2 ./dynamic spawn - 2 $command 2>/dev/null | xargs)" 'not spawned not spawned'; done
fails 'of a connected job' mpirun -np 2 ./dynamic spawn-and-wait - 2 ./dynamic dying-child
exits 5 'exited with status 5' mpirun ./dynamic spawn - 1 sh -c './dynamic child; exit 5'

# A wait for another job is no deadlock. Once that job is disconnected, a wait can be one again.
mpirun ./dynamic spawn-and-wait - 1 ./dynamic slow-child
exits 1 deadlock mpirun ./dynamic spawn-and-deadlock - 1 ./dynamic child

# A port serves only a caller who knows its whole name, and one who says nothing holds up no other.
mpirun -np 2 ./dynamic serve 'a/service' >server &
eventually has_lines 1 server
IFS=: read -r host port secret <server
exec {silent}<>"/dev/tcp/127.0.0.1/$port"
fails 'Invalid port' mpirun -np 2 ./dynamic connect "$host:$port:${secret//[^0]/0}"
same "$(stat -c %a "$HOME/.berth-names")" 700
PBS_JOBID=7.elsewhere fails 'no port is published as "a/service"' ./dynamic look-up a/service
mpirun -np 3 ./dynamic look-up a/service >client
wait $!
exec {silent}>&-
same "$(cat server client | grep worked)" '5 worked together'
same "$(ls "$HOME/.berth-names")" ''
fails 'Connection refused' ./dynamic connect "$host:$port:$secret"

same "$(python3 -c '
import socket, subprocess
ends = socket.socketpair()
jobs = [subprocess.Popen(["./dynamic", "join", str(end.fileno())], pass_fds=[end.fileno()]) for end in ends]
print(*[job.wait() for job in jobs])' | xargs)" '2 worked together 0 0'
