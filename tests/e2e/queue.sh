#!/usr/bin/env bash
# The queue: order, deletion, policy and configuration.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

up_with 'n[1-2] np=4'
same "$(stat -c %a "$BERTH_HOME" "$BERTH_HOME/queue.sock" "$BERTH_HOME/queue.db" | xargs)" '700 600 600'

# Jobs wait for room, and start in order when it comes.
blocker=$(submit_held true -l nodes=2:ppn=4)
jobs=()
for name in a b c d; do jobs+=("$(submit "echo $name >>order" -l nodes=2:ppn=4)"); done
same "$(states)" RQQQQ
same "$(pbsnodes --json | jq -c 'map([.state, .free])')" '[["job-exclusive",0],["job-exclusive",0]]'
holds "$(qstat -f "${jobs[0]}")" 'comment = nodes=2:ppn=4 needs 2 separate hosts with 4 free cores'

# While nothing happens, the server does not wake.
server=$(server_pid)
wakings() { grep ^voluntary_ctxt_switches "/proc/$server/status"; }
sleep 0.5
before=$(wakings)
sleep 2.5
same "$(wakings)" "$before"

qdel "${jobs[1]}"
touch go
berth wait "$blocker" "${jobs[0]}" "${jobs[2]}" "${jobs[3]}"
same "$(xargs <order)" 'a c d'
exits 1 'Deleted with qdel before it started' berth wait "${jobs[1]}"
exits 170 'is complete' qdel "$blocker"
exits 153 'Unknown Job Id "99"' qdel 99
exits 153 'Unknown Job Id "1.elsewhere"' qstat 1.elsewhere
exits 2 'Unknown Job Id "99"' berth wait 99
exits 1 'Unknown node "n9"' pbsnodes n9

# A deleted job gets SIGTERM. What ignores it, or has slipped away, ends all the same.
job=$(submit "setsid sh -c 'trap \"\" TERM; echo \$\$ >stray; sleep 1000' & sleep 1000")
eventually test -s stray
qdel "$job"
exits 1 'killed by signal 15' berth wait "$job"
same "$(field "$job" exit_status)" 271
gone "$(cat stray)"
berth wait "$(submit 'setsid sleep 1000 & echo $! >stray')"
gone "$(cat stray)"
job=$(submit 'sleep 1000' -l walltime=1)
exits 1 'Killed at its walltime of 00:00:01' berth wait "$job"
same "$(field "$job" exit_status)" -11

# A change of policy applies to waiting jobs.
rm go
same "$(berth policy)" exactnode
submit_held true -l nodes=n2:ppn=4 >/dev/null
job=$(submit true -l nodes=2:ppn=2)
same "$(states "$job")" Q
same "$(berth policy pack)" pack
berth wait "$job"
same "$(hosts "$job")" n1=4
exits 2 '"tight" is not a policy' berth policy tight

# A bad file changes nothing, and neither does a bare `berth up`.
echo 'n1 np=none' >bad
exits 2 'bad:1: np is "none"' berth up --nodes bad
same "$(berth up)" 'The queue is already up: 2 nodes, 8 slots, policy pack.'

# qsub brings the queue back as it was.
berth down --cancel
same "$(find "$TMPDIR" "$BERTH_HOME/spool" -mindepth 1)" ''
same "$(hosts "$(submit true -l nodes=2:ppn=2)")" n1=4

# So does `berth up`, after a stop or a crash, and without the files.
site() { echo "$(pbsnodes --json | jq -c 'map(.name)') $(pbsnodes -l | wc -l) $(qstat -Q --json | jq length) $(berth policy)"; }
echo 'CLASSCFG[long] MAXJOB=1' >limits.cfg
berth up --config limits.cfg >/dev/null
berth policy exactproc >/dev/null
pbsnodes -o n2
rm limits.cfg
berth down
[[ ! -e $BERTH_HOME/started-by-user ]]
berth up >/dev/null
same "$(site)" '["n1","n2"] 1 2 exactproc'
server=$(server_pid)
kill -9 "$server"
eventually gone "$server"
[[ -e $BERTH_HOME/started-by-user ]]
echo 'n[1-3] np=4' >nodes
exits 0 'nodes has changed since the queue read it' berth up
same "$(site)" '["n1","n2"] 1 2 exactproc'
berth down
berth up --nodes nodes >/dev/null
same "$(site)" '["n1","n2","n3"] 1 2 exactproc'

# A reset forgets all but the jobs.
job=$(submit true -h)
berth up --reset --nodes nodes >/dev/null
same "$(site)" '["n1","n2","n3"] 0 1 pack'
berth down
berth up --reset >/dev/null
same "$(site) $(states "$job")" "[\"$(hostname -s)\"] 0 1 pack H"

# Many at once, into a home whose path is too long for a socket's address, start one queue.
berth down --cancel
BERTH_HOME=$work/$(printf 'long%.0s' {1..40})
for _ in {1..8}; do submit true >>ids & done
wait
same "$(cut -d. -f1 ids | sort -n | xargs)" '1 2 3 4 5 6 7 8'
xargs berth wait <ids
[[ ! -e $BERTH_HOME/started-by-user ]]
