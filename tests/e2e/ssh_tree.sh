#!/usr/bin/env bash
# mpirun starts nodes through relays, and by itself where nodes may not call each other.
# shellcheck disable=SC2016 # The ranks expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

start_nodes 9
runtime=$build/tests/runtime
export BERTH_SSH_FAN_OUT=2
all=n2,n3,n4,n5,n6,n7,n8,n9
no_process() { ! pgrep -f "^($runtime/misbehave|$build/bin/berth|ssh) " >/dev/null; }
# Prints NODE:CALLER for each node. A rank has mpirun's environment, so this reads the launcher's parent's.
show_caller='echo $(hostname):n$(grep -zoP "^SSH_CLIENT=192.0.2.\K\d+" /proc/$(ps -o ppid= $PPID | xargs)/environ | tr -d "\0")'

# Rank 0's node gets mpirun's input, and so is no relay.
same "$(sorted mpirun -H $all sh -c "$show_caller; cat" <<<input)" 'input n2:n1 n3:n1 n4:n3 n5:n3 n6:n1 n7:n6 n8:n6 n9:n8'
eventually no_process
holds "$(mpirun -H $all -rcfile /dev/null --report-bindings --bind-to core true 2>&1 | grep '^n9: ')" 'rank 7'

# Forty ranks publish more than mpirun sends to all nodes, so the nodes must ask for some keys.
mpirun -H "n1,$all" -np 40 "$runtime/mixed" 1

# A relay's launcher dies.
mpirun -H $all "$runtime/misbehave" chatter >pids 2>errors &
mpirun=$!
eventually has_lines 8 pids
kill -KILL "$(ip netns pids n6 | grep -xFf <(pgrep -f 'agent launch$'))"
if wait $mpirun; then fail 'the job has not failed'; fi
holds "$(<errors)" 'lost the launcher on n6'
eventually no_process

# One node refuses the others' calls, and another never answers them.
only_from_n1() {
  ip netns exec "$1" nft "table inet test { chain in { type filter hook input priority 0; ip saddr != 192.0.2.1 tcp dport 22 $2; }; }"
}
only_from_n1 n4 'reject with tcp reset'
only_from_n1 n8 drop
same "$(mpirun -H $all sh -c "$show_caller" 2>&1 | sort | xargs)" 'n2:n1 n3:n1 n4:n1 n5:n3 n6:n1 n7:n6 n8:n1 n9:n1'
eventually no_process

# A node that nobody can reach is named, with ssh's reason.
ip netns exec n9 nft 'table inet test { chain in { type filter hook input priority 0; tcp dport 22 reject with tcp reset; }; }'
exits 1 'n9: ssh: connect to host n9 port 22: Connection refused' mpirun -H $all true
eventually no_process
fails 'BERTH_SSH_FAN_OUT is "1"' env BERTH_SSH_FAN_OUT=1 mpirun -H $all true
