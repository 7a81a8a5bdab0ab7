#!/usr/bin/env bash
# Which hosts and CPUs the ranks get, under berth's options and those of other MPIs' launchers.
# shellcheck disable=SC2016 # The ranks expand them.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

unset OMP_NUM_THREADS
# With its own copy of this file, the test does not see the cores that others on this machine have reserved.
cat /sys/devices/system/cpu/present >present
mount --bind present /sys/devices/system/cpu/present

# in_job OPTION... runs mpirun on three virtual nodes, and gives the ranks' nodes in order.
printf 'n1 slots=4 max_slots=8\r\nn2\tSLOTS=2 # old\r\nn3 max-slots=2\r\n' >hosts
in_job() { BERTH_ENGINE=embedded PBS_NODEFILE=hosts mpirun "$@"; }
nodes() { in_job "$@" sh -c 'echo $PMI_RANK $BERTH_NODE' | sort -n | cut -d' ' -f2 | xargs; }
same "$(nodes)" 'n1 n1 n1 n1 n2 n2 n3 n3'
for option in '--map-by node' -bynode -rr; do
  # shellcheck disable=SC2086 # The option may be two words.
  same "$(nodes $option -c 9)" 'n1 n2 n3 n1 n2 n3 n1 n1 n1'
done
for option in -pernode '-npernode 1' '-N 1' '-perhost 1' '--map-by ppr:1:node'; do
  # shellcheck disable=SC2086
  same "$(nodes $option -f hosts)" 'n1 n2 n3'
done
same "$(nodes --map-by slot:PE=2 --bind-to none)" 'n1 n1 n2 n3'
same "$(nodes --nooversubscribe -np 5 -envall --allow-run-as-root)" 'n1 n1 n1 n1 n2'
exits 2 'the ranks on n1 need 5 slots, and it has 4' in_job -nooversubscribe -np 9 true
exits 2 'Ask for fewer ranks' mpirun --map-by :NOOVERSUBSCRIBE -np $(($(nproc) + 1)) true
same "$(mpirun --oversubscribe --tag-output echo a 2>&1)" '0: a'

# An option that means nothing to berth is named, and goes to a launcher that knows it.
same "$(mpirun --mca btl ^openib --mca a b -v true 2>&1)" \
  'mpirun: ignoring --mca and -v, which have no meaning for the MPI type berth.'
holds "$(mpirun --explain -mpi openmpi --mca btl tcp,self -gmca a b=c true)" " --mca btl tcp,self --gmca a 'b=c' "
exits 0 'ignoring --prefix, which has no meaning for the MPI type mpich.' mpirun --explain -mpi mpich --prefix . -iface lo true
holds "$(mpirun --explain -mpi mpich -iface lo true)" ' -iface lo '

[[ $(taskset -cp $$) == *' 0'[,-]1 && $(berth probe --json | jq .cores) == 2 ]] || exit 0
printf '%s\n' '#!/bin/sh' 'echo "$(grep Cpus_allowed_list /proc/self/status | cut -f2)/$OMP_NUM_THREADS"' \
  'until [ -e go ]; do sleep 0.02; done' >show
chmod +x show
touch go
cpus() { sorted mpirun "$@" ./show; }

# Outside a job, ranks are bound only when asked.
same "$(cpus -np 2)" '0-1/ 0-1/'
same "$(cpus -np 2 --map-by core)" '0/ 1/'
same "$(cpus -cpus-per-proc 2)" 0-1/2
same "$(HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='package:2 core:1 pu:1' cpus -npersocket 2)" '0/ 0/ 1/ 1/'
same "$(HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='package:2 [numa] l3:1 core:1 pu:1' mpirun -np 10 -bysocket printenv BERTH_LOCALITY |
  sort | uniq -c | xargs)" '5 0.0.0 5 1.1.1'
same "$(mpirun --report-bindings -bind-to-core true 2>&1)" "mpirun: rank 0 on $(hostname -s) is bound to CPU 0"
exits 0 'is not bound, and may use CPUs 0-1' mpirun -report-bindings true

# In a job they are bound by default, with room for their threads.
berth up >/dev/null
job() { output "$(submit "$1" -l ncpus=2)" | sort | xargs; }
same "$(job 'mpirun ./show')" '0/1 1/1'
same "$(job 'mpirun -np 1 ./show')" 0-1/2
same "$(job 'mpirun -np 3 ./show')" '0-1/1 0-1/1 0-1/1'
same "$(job 'OMP_NUM_THREADS=2 mpirun ./show')" '0-1/2 0-1/2'
same "$(job 'mpirun -bind-to none ./show')" '0-1/1 0-1/1'
# An mpirun inside a rank chooses again, unless the number is the user's.
same "$(job 'mpirun -np 1 mpirun ./show')" '0-1/1 0-1/1'
same "$(job 'mpirun -np 1 env OMP_NUM_THREADS=3 mpirun ./show')" '0-1/3 0-1/3'

# mpiruns that start at the same moment keep apart, and one that has ended holds no core.
for _ in 1 2 3 4 5; do
  rm go
  : >both
  mpirun -bind-to core ./show >>both &
  mpirun -bind-to core ./show >>both &
  eventually has_lines 2 both
  touch go
  wait
  same "$(sorted cat both)" '0/ 1/'
done
rm go
: >both
together=$(submit 'mpirun -np 1 ./show >>both & mpirun -np 1 ./show >>both; wait' -l ncpus=2)
eventually has_lines 2 both
touch go
berth wait "$together"
same "$(sorted cat both)" '0-1/2 1/1'
