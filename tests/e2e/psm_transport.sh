#!/usr/bin/env bash
# MPI and OpenSHMEM between virtual nodes through Debian's libpsm_infinipath, over its self and shm devices.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

runtime=$build/tests/runtime
export BERTH_TRANSPORT=psm PSM_DEVICES=self,shm IPATH_NO_BACKTRACE=1
up_with 'n[1-3] np=8'
in_job() { output "$(submit "$1" -V -l "$2")"; }
passes() { berth wait "$(submit "$1" -V -l "$2" -o log)" || fail "$(<log)"; }
# PSM spins inside a send that has no room.
but_sleeping="'--test-case-exclude=*a rank sleeps*'"

passes "mpirun $runtime/mpi_tests $but_sleeping" nodes=2
passes "mpirun $runtime/mpi_tests $but_sleeping" nodes=1:ppn=3+2
passes "mpirun $runtime/mixed 1" nodes=2:ppn=8
passes "CONGESTED=1 mpirun $runtime/mpi_tests $but_sleeping" nodes=1:ppn=2+1
passes "WITH_THREADS=1 NONBLOCKING=1 mpirun $runtime/mpi_tests $but_sleeping" nodes=1:ppn=2+1
passes "mpirun $runtime/absent_target" nodes=1:ppn=2+1
passes "WITH_THREADS=1 oshrun $runtime/shmem/shmem_tests" nodes=1:ppn=2+1
passes "oshrun $runtime/shmem/with_mpi S+M+s+m" nodes=2
passes "mpirun $runtime/flood send 32768" nodes=3
same "$(sorted in_job "mpirun $runtime/stranger psm" nodes=2)" \
  'cannot reach rank 0: a process outside the job has sent data in its place got 7'
passes "mpirun $runtime/stranger late" nodes=2
integrity=$(in_job 'mpirun NPmpich2 -i -n 20 -u 4194304' nodes=2)
netpipe_passed "$integrity"

holds "$(in_job "mpirun -M=ipath $runtime/traffic" nodes=2)" 'Interconnect bytes received (min='
passes "LD_DEBUG=files mpirun $runtime/traffic" nodes=2
same "$(transports_loaded log)" file=libpsm_infinipath
passes "LD_DEBUG=files mpirun $runtime/traffic" nodes=1:ppn=2
same "$(transports_loaded log)" ''

# PSM's own file goes with a job that crashes, before the job's end sweeps it.
holds "$(in_job "mpirun $runtime/misbehave crash >/dev/null; echo \"[\$(ls /dev/shm)]\"" nodes=2)" $'killed by signal 9 (Killed).\n[]'
holds "$(in_job "mpirun $runtime/misbehave deadlock" nodes=2 2>/dev/null)" 'rank 1 on n2: MPI_Recv, waiting for a message from rank 0'
holds "$(in_job "BERTH_TRANSPORT=ucx mpirun $runtime/traffic" nodes=2 2>/dev/null)" 'only psm and ofi are supported'

# With a stand-in for the device, the ranks share the granted context, on the granted unit.
berth down
mkdir device
stand_in "$BERTH_SYSFS" 0
stand_in "$BERTH_SYSFS" 1
export IPATH_SYSFS_PATH=$BERTH_SYSFS/class/infiniband/qib0 STAND_IN_STATE=$work/device PSM_RCVTHREAD=0
echo '2: INIT' >"$IPATH_SYSFS_PATH/ports/1/state"
unset PSM_DEVICES
up_with 'n[1-2] np=8'
passes "mpirun -x LD_PRELOAD=$build/tests/libstand_in_device.so $runtime/traffic" nodes=2:ppn=2
same "$(find device -type f -size +0 -printf '%f\n' | xargs)" 1.1
