#!/usr/bin/env bash
# What an administrator does on the embedded queue: preemption, partitions, steering and qmgr.
# shellcheck disable=SC2016 # The jobs expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

why() { berth why --json "$1" | jq -r ".$2"; }
is_in() { [[ $(states "$2") == "$1" ]]; }
configure() {
  printf '%s\n' 'NODEALLOCATIONPOLICY FIRSTAVAILABLE' "$@" >maui.cfg
  berth up --nodes nodes --config maui.cfg >/dev/null
}
clear_queue() {
  qdel all
  qstat --json | jq -r '.[].id' | xargs berth wait 2>/dev/null || true
  rm -f go
}
restart() {
  kill -KILL "$(server_pid)"
  berth up >/dev/null
}
echo 'n[1-2] np=2' >nodes
preemption=('CLASSWEIGHT 1' 'CLASSCFG[high] PRIORITY=1000 FLAGS=PREEMPTOR' 'CLASSCFG[low] FLAGS=PREEMPTEE')

# A requeued job runs again, and one that may not be requeued is left alone.
configure "${preemption[@]}"
kept=$(submit_held true -q low -l nodes=1:ppn=2 -r n)
victim=$(submit 'echo began; until [ -e go ]; do sleep 0.02; done' -q low -l nodes=1:ppn=2)
eventually test -s "$(field "$victim" output_path)"
urgent=$(submit 'echo ran' -q high -l nodes=1:ppn=2)
same "$(output "$urgent") $(hosts "$urgent") $(states "$kept")" 'ran n2=2 R'
eventually is_in R "$victim"
touch go
same "$(output "$victim" | xargs)" "began berth: Requeued to make room for job ${urgent%%.*}. began"
rm go

configure "${preemption[@]}" 'PREEMPTPOLICY CANCEL'
victim=$(submit 'sleep 1000' -q low -l procs=4)
berth wait "$(submit true -q high)"
holds "$(field "$victim" comment)" 'Cancelled to make room for job'

# A suspended job's walltime stands still, and it resumes before any other job, also after a crash of the server.
configure "${preemption[@]}" 'PREEMPTPOLICY SUSPEND'
victim=$(submit 'echo $$ >pid; until [ -e go ]; do sleep 0.02; done' -q low -l procs=4,walltime=8)
eventually test -s pid
urgent=$(submit_held 'sleep 9' -q high -l procs=3)
other=$(submit true)
eventually is_stopped "$(<pid)"
restart
same "$(states "$victim" "$urgent" "$other")" SRQ
exits 170 'resumes by itself' qsig -s resume "$victim"
touch go
berth wait "$victim" "$other"
holds "$(tracejob --json "$victim" | jq -r '.[-1].fields["resources_used.walltime"]')" 00:00:0
(($(showq -c --json | jq "map(select(.id == \"$victim\"))[0].run_time_s") <= 8)) || fail 'the suspension was charged'
rm go

configure 'RESOURCELIMITPOLICY SWAP:ALWAYS:CANCEL'
if [[ $(ldd "$build/bin/berth") != *libasan* ]]; then
  greedy=$(submit 'for each in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep 1000 & done; wait' -l vmem=16mb)
  exits 1 'killed by signal 15' berth wait "$greedy"
  holds "$(field "$greedy" comment)" 'of virtual memory, and asked for 16mb.'
fi

# PLIST keeps a user off nodes, also from an included file, and an access rule that berth lacks stops the queue.
echo 'SYSCFG PLIST=open' >access.cfg
configure 'NODECFG[n1] PARTITION=closed' 'NODECFG[n2] PARTITION=open' '#INCLUDE access.cfg'
job=$(submit true)
berth wait "$job"
same "$(hosts "$job")" n2=1
exits 1 'partitions of its PLIST (open)' qsub -W x=PARTITION:closed <<<true
rm access.cfg
restart 2>/dev/null
exits 1 'partitions of its PLIST (open)' qsub -l nodes=n1 <<<true
exits 2 'maui.cfg:4: cannot' berth reload
exits 2 'maui.cfg:2: CLASSCFG REQUIREDUSERLIST restricts access' configure 'CLASSCFG[gpu] REQUIREDUSERLIST=ann'

# Fair share begins with what Maui has recorded.
mkdir stats
printf 'acct heavy 9000\nacct light 1000\nsched NONE 10000\n' >"stats/FS.$(($(date +%s) / 86400 * 86400))"
configure 'FSPOLICY DEDICATEDPS' 'FSINTERVAL 24:00:00' 'FSACCOUNTWEIGHT 10' 'ACCOUNTCFG[DEFAULT] FSTARGET=50' 'CLIENTCFG[x] KEY=secret'
running=$(submit 'sleep 1000' -l nodes=n1:ppn=2+n2,walltime=1:00:00)
heavy=$(submit 'sleep 1000' -A heavy -l procs=4,walltime=1:00:00)
light=$(submit 'sleep 1000' -A light -l procs=4,walltime=1:00:00)
order() { diagnose -p --json | jq -r 'map(.id) | join(" ")'; }
same "$(order)" "${light%%.*} ${heavy%%.*}"
same "$(diagnose -f --json | jq -c 'map([.name, .percent > 80, .target])')" '[["heavy",true,50],["light",false,50]]'
holds "$(diagnose -f)" 'FS Policy: DEDICATEDPS'

setspri 5 "$heavy" >/dev/null
restart
same "$(order) $(why "$heavy" priority)" "${heavy%%.*} ${light%%.*} 1000000005"
holds "$(diagnose -p)" '1000000005*'
setspri -r -100000 "$heavy" >/dev/null
same "$(order)" "${light%%.*} ${heavy%%.*}"
exits 1 'from 0 to 1000' setspri 1001 "$heavy"
exits 1 'is running' setspri 1 "$running"

same "$(showbf --json | jq -c 'map([.slots, .duration_s > 3500, .hosts[0].name])')" '[[1,true,"n2"]]'
holds "$(showbf -d 2:00:00)" 'no procs available'
same "$(checknode --json n2 | jq -c '[.state, (.reservations | map([.kind, .slots]))]')" '["Running",[["running job",1],["reserved job",2]]]'
pbsnodes -o -N 'bad fan' n1
holds "$(checknode n1)" 'ALERT:  It is marked offline: bad fan.'
same "$(diagnose -n --json | jq -r 'map(.state) | join(" ")')" 'Draining Running'
pbsnodes -c n1
long=$(submit 'sleep 1000' -l walltime=9:00:00)
same "$(why "$long" rule)" backfill
exits 1 'does not fit on n1' runjob -n n1 "$long"
runjob "$long" >/dev/null
same "$(hosts "$long")" n2=1
same "$(showconfig -v | awk '$1 == "FSINTERVAL" || $1 == "FSDEPTH" || /secret/ { print $2 }' | xargs)" '8 24:00:00'
clear_queue

# `berth up` starts a new server if the one that took its request dies before it answers.
has_connected() { [[ $(ss -Hxp state established) == *"pid=$starter,"* ]]; }
for option in '' --nodes=nodes; do
  dying=$(server_pid)
  kill -STOP "$dying"
  berth up ${option:+"$option"} >/dev/null &
  starter=$!
  eventually has_connected
  kill -KILL "$dying"
  wait "$starter"
done

# qmgr's own output sets up the same queue again.
configure
qmgr <<'END'
# The site's short queue
create queue short queue_type=execution
set queue short resources_max.walltime = 10:00, max_running = 1; s q short max_running += 1
set server default_queue = short
END
same "$(printf 'p s\rp s\r' | qmgr)" "$(printf 'p s\np s\n' | qmgr)"
exits 175 'Queue is not enabled: short' qsub <<<true
qenable short
job=$(submit true)
same "$(why "$job" rule) $(qstat -Q --json short | jq -c '.[0] | [.enabled, .started]')" 'hold [true,false]'
exits 2 'still has jobs' qmgr -c 'delete queue short'
exits 1 'a walltime of 00:10:00' qsub -l walltime=11:00 <<<true
qstart short
berth wait "$job"
qstop batch && qdisable batch
qmgr -c 'p s' >directives
holds "$(<directives)" 'set queue short max_running = 2'
berth up --reset --nodes nodes --config maui.cfg >/dev/null
exits 172 'Unknown queue' qmgr -c 'list queue short'
qmgr -a <directives
restart
same "$(qmgr -c 'print server')" "$(<directives)"
exits 2 'the queue attribute "kill_delay" is not supported' qmgr -c 'set queue short kill_delay = 5'
qmgr -c 'set node n1 state = offline, note = "a, b"'
same "$(qmgr --json -c 'list node n1' | jq -c '.[0].attributes | [.state, .note]')" '["offline","a, b"]'
