#!/usr/bin/env bash
# Processes that a launcher starts without PMI-1 or PMIx fail and name the remedy. A process that is truly alone runs.
# network.sh has the same with a real srun.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

identify=$build/tests/runtime/identify
open_mpirun=(mpirun.openmpi --allow-run-as-root --oversubscribe)
runs_alone() { same "$("$@" "$identify" | cut -d' ' -f1,2 | sort -u)" '0/1 berth'; }

runs_alone env
runs_alone env SLURM_JOB_ID=1 SLURM_NTASKS=8 SLURM_PROCID=0
runs_alone env SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0
runs_alone env SLURM_STEP_NUM_TASKS=8 mpirun -np 1
runs_alone "${open_mpirun[@]}" -np 1

exits 15 'srun started 8 processes without PMI-1' env SLURM_STEP_NUM_TASKS=8 "$identify"
exits 15 'Use srun --mpi=pmi2' env SLURM_STEP_NUM_TASKS=2 PMIX_RANK=0 "$identify"
# These PMIx variables are those of an outer step.
exits 15 'srun started 2 processes' env SLURM_STEP_NUM_TASKS=2 SLURM_STEP_ID=1 PMIX_NAMESPACE=slurm.pmix.5.0 "$identify"
exits 15 "Open MPI's launcher started 2 processes" "${open_mpirun[@]}" -np 2 env -u PMIX_NAMESPACE "$identify"
exits 15 "Use berth's mpirun" mpiexec.hydra -pmi-port -np 2 "$identify" <>"$endless_input"
exits 15 'let any wrapper pass on PMI_FD' mpirun -np 2 env -u PMI_FD "$identify"
exits 15 'close_fds=False' mpirun -np 2 python3 -c "import subprocess; exit(subprocess.call('$identify'))"
