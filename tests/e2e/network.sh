#!/usr/bin/env bash
# MPI across machines: namespaces with a real sshd, and libfabric over TCP.
# shellcheck disable=SC2016 # The ranks expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

start_nodes 3
runtime=$build/tests/runtime

# Ranks start on their machines, with mpirun's directory, environment and input.
same "$(MINE='a;b' sorted mpirun -l -H n2:2,n1,n3 sh -c 'echo $(hostname) $MINE $PWD $(cat)' <<<input)" \
  "0: n2 a;b $work input 1: n2 a;b $work 2: n1 a;b $work 3: n3 a;b $work"
same "$(sorted mpirun -l -np 1 -H n3 hostname : -np 2 -H n2,n1 hostname)" '0: n3 1: n2 2: n1'
same "$(head -c 3000000 /dev/zero | mpirun -H n2 cat | wc -c)" 3000000

# The runtime's own tests, on even and uneven nodes, and with ranks dealt in turn.
mpirun -H n1,n2 "$runtime/mpi_tests"
mpirun -H n1:3,n2:1,n3:2 "$runtime/mpi_tests"
mpirun -H n2,n3 -np 5 "$runtime/mpi_tests" --source-file='*collectives*,*communicators*'
for seed in 1 2 3; do
  mpirun -H n1:8,n2:8 "$runtime/mixed" $seed
  mpirun -H n2:8 "$runtime/mixed" $seed
done
for form in NONBLOCKING PERSISTENT; do env $form=1 mpirun -H n1:2,n2:3 "$runtime/mpi_tests" --source-file='*collectives*'; done
FI_PROVIDER='tcp;ofi_rxm' mpirun -H n1:2,n2:2 "$runtime/mixed" 4
exits 15 'libfabric has no provider' env FI_PROVIDER=absent mpirun -H n1,n2 "$runtime/traffic"
exits 15 'no provider of libfabric in common' mpirun -H n1,n2 \
  sh -c 'FI_PROVIDER=$([ $PMI_RANK = 0 ] && echo sockets || echo tcp) exec "$0"' "$runtime/traffic"

# The job names the device that it uses, and so does the plan for it.
[[ $(mpirun -H n1,n2 -M "$runtime/traffic" 2>&1) =~ 'Interconnect of ranks 0-1: '(net|tcp)' on eth0' ]]
[[ $(mpirun -H n1,n2 --explain "$runtime/traffic") =~ "first choice is libfabric's "(net|tcp)' on eth0' ]]

# Windows and OpenSHMEM with RDMA at every size, and with none. No access needs its target's help.
for rdma in 0 1; do
  BERTH_RDMA=$rdma WITH_THREADS=1 mpirun -H n1:2,n2 "$runtime/mpi_tests" --source-file='*windows*,*threads*'
  BERTH_RDMA=$rdma oshrun -H n1,n2 "$runtime/shmem/shmem_tests" --source-file='*access*'
done
for hosts in n1,n2,n3 n1:2,n2; do mpirun -H $hosts "$runtime/absent_target"; done
exits 15 'BERTH_RDMA is "yes", and must be 0 or 1' env BERTH_RDMA=yes mpirun -H n1,n2 "$runtime/traffic"
fails 'rank 0 named memory that is not attached' mpirun -H n1,n2 "$runtime/misbehave" window-unattached

# OpenSHMEM, alone and sharing the network with MPI.
oshrun -H n1:3,n2:1,n3:2 "$runtime/shmem/shmem_tests"
SHMEM_ENABLE_TEAM_OPT=1 SHMEM_TEAM_OPT_LEVEL=3 WITH_THREADS=1 oshrun -H n2,n3 -np 5 "$runtime/shmem/shmem_tests"
for order in 'S+M+s+m' 'M+S+m+s'; do oshrun -H n1:2,n2:2 "$runtime/shmem/with_mpi" "$order"; done
exits 1 'deadlock: every rank is blocked in OpenSHMEM' oshrun -H n1,n2 "$runtime/shmem/misuse" leave

# No collective or window counts on a short send being buffered.
CONGESTED=1 mpirun -H n1:2,n2:1,n3:2 "$runtime/mpi_tests"

# Only messages between machines use the network, and only a job that spans machines loads its library.
holds "$(mpirun -H n1:2,n2 -M=ipath "$runtime/traffic" 2>&1)" 'Interconnect bytes sent (min=0 @ 1, max=100'
# In a collective, one rank speaks for each machine.
holds "$(mpirun -H n1:4,n2:4 -M=ipath "$runtime/identify" 2>&1 | grep 'Interconnect messages sent')" ', med=0)'
mpirun -H n1,n2 env LD_DEBUG=files "$runtime/traffic" &>loaded
same "$(transports_loaded loaded)" file=libfabric
mpirun -H n2:4 env LD_DEBUG=files "$runtime/traffic" &>loaded
same "$(transports_loaded loaded)" ''

# Each node's ranks get that node's grant, not the first node's.
stand_in "$work/sys-n2" 0
stand_in "$work/sys-n2" 1
echo '2: INIT' >"$work/sys-n2/class/infiniband/qib0/ports/1/state"
stand_in "$BERTH_SYSFS"
HWLOC_SYNTHETIC='core:8 pu:1' berth agent reserve 7 --ranks 1 >/dev/null
HWLOC_SYNTHETIC='core:4 pu:1' BERTH_SYSFS=$work/sys-n2 on n2 berth agent reserve 7 --ranks 2 >/dev/null
printf '%s\n' n1 n2 n2 >nodefile
in_job() { (eval "$(berth agent env 7)" && PBS_JOBID=7 PBS_NODEFILE=$work/nodefile sorted "$@"); }
same "$(in_job mpirun "$runtime/identify")" '0/3 berth n1 0 1 1/3 berth n2 1 2 2/3 berth n2 1 2'

# The rest loads the library into programs that were built without sanitizers.
if ldd "$runtime/identify" | grep libasan >/dev/null; then exit; fi

for provider in '' 'tcp;ofi_rxm'; do
  with_provider=(env ${provider:+"FI_PROVIDER=$provider"})
  # A flood is bounded, and a stranger's messages change nothing.
  "${with_provider[@]}" mpirun -H n1,n2:4,n3:4 "$runtime/flood" send 65536
  "${with_provider[@]}" mpirun -H n1,n2 "$runtime/flood" isend 4096
  "${with_provider[@]}" mpirun -H n1,n2 "$runtime/flood" pending 4
  same "$("${with_provider[@]}" mpirun -H n1,n2 "$runtime/stranger" ranks)" 'got 7'
  same "$("${with_provider[@]}" mpirun -H n1,n2 "$runtime/stranger" rdma)" 'got 0 7'
  same "$(sorted "${with_provider[@]}" mpirun -H n1,n2 "$runtime/stranger" ofi)" \
    'cannot reach rank 0: a process outside the job has sent data in its place got 7'
done

mpirun -H n1,n2:2 "$runtime/flood" accumulate 1048576
mpirun -H n1,n2 valgrind --quiet --error-exitcode=9 "$runtime/neighbours" >/dev/null

mpicc.openmpi "$source_dir/tests/runtime/identify.c" -o for-openmpi
same "$(in_job mpirun -mpi openmpi ./for-openmpi)" '0/3 Open n1 0 1 1/3 Open n2 1 2 2/3 Open n2 1 2'
# Not an MPI program: over TCP, Debian's MPICH often hangs in MPI_Finalize.
same "$(in_job mpirun -mpi mpich sh -c 'echo $PMI_RANK $(hostname) $IPATH_UNIT $PSM_SHAREDCONTEXTS_MAX' \
  <>"$endless_input")" '0 n1 0 1 1 n2 1 2 2 n2 1 2'

# A job on two machines spawns one on two machines.
spawned=$(mpirun -H n1,n2 "$runtime/dynamic" spawn n3,n2 2 "$runtime/dynamic" child)
same "$(cut -d' ' -f1-3 <<<"$spawned" | sort | xargs)" '4 worked together child on n2 child on n3'

# Debian's own programs.
for mode in '' -a -S; do
  integrity=$(mpirun -H n1,n2 NPmpich2 -i $mode -n 20 -u 4194304 2>&1)
  netpipe_passed "$integrity"
done
scalapack=$(dirname "$(dpkg --listfiles scalapack-mpi-test | grep mpich-tests/xdlu)")
cp "$scalapack/LU.dat" .
lu=$(OPENBLAS_NUM_THREADS=1 mpirun -H n1:2,n2:2 "$scalapack/xdlu" 2>&1)
xdlu_passed "$lu"
[[ $lu != *'runs under'* ]]

# berth's library under other launchers.
same "$(sorted mpiexec.hydra -hosts n1:2,n2 "$runtime/identify")" '0/3 berth - - - 1/3 berth - - - 2/3 berth - - -'
# Open MPI's launcher may give every node the first one's name, so the ranks must learn their nodes from PMIx.
BERTH_NODE=n1 mpirun.openmpi --allow-run-as-root --bind-to none -x BERTH_NODE -H n1:2,n2:2 --map-by node "$runtime/mixed" 6
# shellcheck source=tests/support/slurm.sh
source "$source_dir/tests/support/slurm.sh"
configure_slurm 192.0.2.1 'NodeName=n[2-3] CPUs=4
MpiDefault=pmix
TmpFS=/dev/shm'
slurmctld
for node in n2 n3; do on $node slurmd; done
for layout in block cyclic; do
  for pmi in --mpi=pmi2 ''; do
    same "$(srun $pmi -N2 -n5 -m $layout "$runtime/identify" | cut -d' ' -f1 | sort | xargs)" '0/5 1/5 2/5 3/5 4/5'
  done
done
srun --mpi=pmi2 -N2 -n4 "$runtime/mixed" 5
srun --mpi=pmi2 -N2 -n4 unshare --user --map-root-user --pid --fork "$runtime/neighbours" >/dev/null
same "$(srun --mpi=pmi2 -N2 -n2 "$runtime/stranger" ranks)" 'got 7'

# These go through PMIx, the site's default.
srun -N2 -n4 "$runtime/mixed" 7
srun -N2 -n3 "$runtime/shmem/with_mpi" S+M+s+m
fails '' srun -N2 -n3 "$runtime/misbehave" abort

# Without PMI, srun's tasks refuse to run as unrelated jobs. A process that is alone runs.
exits 15 'Use srun --mpi=pmi2' srun --mpi=none -N2 -n2 "$runtime/identify"
exits 15 'srun started 2 processes' srun --mpi=none -n1 "$runtime/identify" : -n1 "$runtime/identify"
exits 1 'Use srun --mpi=pmi2' srun --mpi=none -n3 "$runtime/shmem/teams"
sbatch --quiet --wait -n4 -o alone --wrap "$runtime/identify && srun -N1 -n1 $runtime/identify && srun -n2 mpirun -np 1 $runtime/identify"
same "$(cut -d' ' -f1 alone | xargs)" '0/1 0/1 0/1 0/1'
