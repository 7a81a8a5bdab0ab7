#!/usr/bin/env bash
# The effect of each of mpirun's options on one machine, its defaults files and its statistics.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

misbehave=$build/tests/runtime/misbehave
traffic=$build/tests/runtime/traffic
node=$(hostname -s)

# Hosts, and several programs.
echo localhost:3 >hosts
for option in '-H localhost:3' '-hosts localhost:3' '-host localhost:3' '-m hosts' '-machinefile hosts' \
  '-hostfile hosts' '-ppn 3' '--np=3' '-n 3'; do
  read -ra words <<<"$option"
  same "$(sorted mpirun "${words[@]}" printenv PMI_RANK)" '0 1 2'
done
same "$(sorted mpirun -l -np 2 echo a : -np 1 echo b)" '0: a 1: a 2: b'
mpirun -np 2 "$misbehave" not : -np 1 "$misbehave" neither >/dev/null
number=$build/tests/runtime/program_number
same "$(sorted mpirun -l -np 2 "$number" : -np 1 "$number")" '0: 0 1: 0 2: 1'
same "$("$number")" 0
exits 2 '"true" has no -np' mpirun -np 1 echo : true
exits 2 '-np needs N' mpirun -np
exits 2 '-l takes no value' mpirun -l=3 true

# Variables and directories.
same "$(KEPT=1 sorted mpirun -x KEPT -x 'A=b=c' -genv B '$(d)' printenv KEPT A B)" '$(d) 1 b=c'
same "$(sorted mpirun -l -genv A all -np 1 -env A own printenv A : -np 1 printenv A)" '0: own 1: all'
exits 0 '-x names "ABSENT", which is not set' mpirun -x ABSENT true
mkdir 'a b'
same "$(mpirun -np 1 -wdir 'a b' pwd : -np 1 pwd | sort)" "$work"$'\n'"$work/a b"
exits 1 'which is not a directory' mpirun -wdir absent true

# Input, and a script around each rank.
echo from-file >input
same "$(mpirun -l -np 2 -stdin input cat <<<ignored)" '0: from-file'
exits 2 'absent' mpirun -stdin absent cat
printf '#!/bin/sh\nWRAPPED=$PMI_RANK exec "$@"\n' >wrapper
chmod +x wrapper
same "$(sorted mpirun -np 2 -runscript ./wrapper printenv WRAPPED)" '0 1'

# NAME=VALUE is one word, as in MPICH.
same "$(mpirun -genv A=b -env C=d=e -genv F g=h env printenv A C F | xargs)" 'b d=e g=h'

# Text without a newline is shown while its rank still runs, even into a file.
mpirun -np 2 sh -c '[ "$PMI_RANK" = 0 ] && printf "\r50%%"; until [ -e seen ]; do sleep 0.05; done' >progress &
eventually grep -q 50% progress
touch seen
wait $!

# The start-up file: the named one, or this directory's, or the home directory's.
echo 'export FROM=home' >~/.mpirunrc
same "$(mpirun printenv FROM)" home
echo 'export FROM=here; cat; set -- false' >.mpirunrc
same "$(mpirun sh -c 'printenv FROM; cat' <<<input | xargs)" 'here input'
echo 'export FROM=named; ulimit -n 333' >'my rc'
same "$(mpirun -rcfile 'my rc' sh -c 'echo $FROM $(ulimit -n)')" 'named 333'
exits 1 'read the start-up file' mpirun -rcfile absent true
echo exit >.mpirunrc
exits 1 'while it read' mpirun true
rm .mpirunrc ~/.mpirunrc

# Binding.
cpus() { mpirun "$@" sh -c 'sed -n "s/^Cpus_allowed_list:\t//p" /proc/self/status' | sort -n | xargs; }
all=$(cpus)
first=${all%%[-,]*}
same "$(cpus -np 2 -bind-to none)" "$all $all"
same "$(cpus -np 2 -cpu-list "$first")" "$first $first"
same "$(cpus -np "$(nproc)" -bind-to hwthread | tr ' ' '\n' | uniq | grep -cxE '[0-9]+')" "$(nproc)"
if [[ $all == 0-1 ]]; then
  export HWLOC_THISSYSTEM=1
  same "$(HWLOC_SYNTHETIC='package:1 core:2 pu:1' cpus -np 4 -bind-to core)" '0 0 1 1'
  same "$(HWLOC_SYNTHETIC='package:1 core:2 pu:1' cpus -np 2 -bind-to socket)" '0-1 0-1'
  same "$(HWLOC_SYNTHETIC='package:2 [numa] core:1 pu:1' cpus -np 2 -bind-to numa)" '0 1'
  unset HWLOC_THISSYSTEM
fi
exits 1 'a CPU that this job does not have' mpirun -cpu-list 4000 true
exits 2 '-bind-to "board" is not supported' mpirun -bind-to board true

# Timeouts. Those for other machines are in network_faults.sh.
exits 1 "rank 2 had not ended 1 second after rank" mpirun -k 1 -np 3 "$misbehave" linger
mpirun -kill-timeout -1 -np 2 sh -c 'sleep "$PMI_RANK"'
exits 1 'no MPI progress in 1 second' mpirun -q 1 -np 2 "$misbehave" hang
MPIEXEC_TIMEOUT=1 exits 1 'run for 1 second, the limit of MPIEXEC_TIMEOUT' mpirun -np 2 "$misbehave" chatter
MPIEXEC_TIMEOUT=soon exits 2 'MPIEXEC_TIMEOUT is "soon"' mpirun true
for limit in 0 600; do MPIEXEC_TIMEOUT=$limit mpirun -np 2 true; done
exits 124 'on signal 15' timeout 3 mpirun -q 1 -np 2 "$misbehave" chatter
echo 'sleep 30' >slow-rc
exits 1 "$node did not get ready within 1 second" mpirun -t 1 -rcfile slow-rc true
exits 2 '-timeout is "0"' mpirun -t 0 true

# The command line beats the user's defaults, which beat the site's.
mkdir site
export PSC_MPIRUN_DEFAULTS_PATH=$work/site
printf '# The site\r\n\r\n-np 2\t-x A=site\r\n-x B=site -x C=site\r\n' >site/mpirun.defaults
echo '-x B=user -x "C=the user"' >~/.mpirun.defaults
same "$(mpirun -x C=line sh -c 'echo $A $B $C' | xargs)" 'site user line site user line'
same "$(PSC_MPIRUN_DEFAULTS_PATH=site/mpirun.defaults mpirun -np 1 printenv A C | xargs)" 'site the user'
printf -- '-l\n-nolocal\n' >~/.mpirun.defaults
exits 2 '.mpirun.defaults:2: the option -nolocal is not supported' mpirun true
rm ~/.mpirun.defaults site/mpirun.defaults

# Statistics.
statistics() { mpirun -np 3 "$@" 2>&1; }
same "$(statistics "$traffic")" ''
same "$(statistics -M=mpi "$traffic")" 'MPIRUN: Eager messages sent (min=0 @ 1, max=3 @ 0, med=0)
MPIRUN: Eager bytes sent (min=0 @ 1, max=300 @ 0, med=0)
MPIRUN: Rendezvous messages sent (min=0 @ 1, max=1 @ 0, med=0)
MPIRUN: Rendezvous bytes sent (min=0 @ 1, max=1000000 @ 0, med=0)
MPIRUN: Expected messages received (min=0 @ 0, max=1 @ 2, med=0)
MPIRUN: Expected bytes received (min=0 @ 0, max=1000000 @ 2, med=0)
MPIRUN: Unexpected messages received (min=0 @ 0, max=3 @ 2, med=0)
MPIRUN: Unexpected bytes received (min=0 @ 0, max=300 @ 2, med=0)'
# Rank 1 alone needs 300 MiB, in a child of its wrapper.
peaks=$(statistics -M sh -c '[ $PMI_RANK != 1 ] || dd if=/dev/zero of=/dev/null bs=300M count=1; exec "$0"' "$traffic")
holds "$peaks" 'MPIRUN: Eager messages sent'
same "$(awk '/had a peak of/ { print $3, ($10 >= 300) }' <<<"$peaks" | xargs)" '0 0 1 1 2 0'
holds "$(statistics -M=ipath "$traffic")" 'Interconnect bytes sent (min=0 @ 0, max=0 @ 0, med=0)'
holds "$(statistics -print-stats=p2p "$traffic")" "rank 0 on $node sent 4 messages of 1000300 bytes to 1 peer, most to rank 2"
same "$(statistics -M=counters,devstats,mpi true | cut -d: -f2 | xargs)" \
  'mpi unavailable for ranks 0-2 counters unavailable for ranks 0-2 devstats unavailable for ranks 0-2'
exits 2 'the statistics "disk" are not supported' mpirun -M=disk true

# The adapter's figures are how much each grew during the job.
stand_in "$BERTH_SYSFS"
counters=$BERTH_SYSFS/class/infiniband/qib0/ports/1/counters
export IPATH_IPATHFS_PATH=$work/ipathfs
mkdir "$counters" ipathfs
echo 100 >"$counters/port_xmit_packets"
echo 'N/A (no PMA)' >"$counters/symbol_error"
echo KernIntr >ipathfs/driver_stats_names
printf '\5\0\0\0\0\0\0\0' >ipathfs/driver_stats
all=$(mpirun -M=all sh -c "echo 142 >$counters/port_xmit_packets; printf '\14\0\0\0\0\0\0\0' >ipathfs/driver_stats; exec $misbehave not" 2>&1)
holds "$all" 'Counter port_xmit_packets (min=42 @ 0, max=42 @ 0, med=42)
MPIRUN: Driver KernIntr (min=7 @ 0, max=7 @ 0, med=7)'
for label in Eager Interconnect Peers; do holds "$all" "MPIRUN: $label"; done
