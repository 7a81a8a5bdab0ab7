#!/usr/bin/env bash
# Where Slurm binds tasks, mpirun's one task on each node must still have all of the job's CPUs.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/slurm.sh
source "$source_dir/tests/support/slurm.sh"
cpus=$(getconf _NPROCESSORS_ONLN)
if ((cpus < 2 || cpus != $(nproc))); then echo 'skipped: this needs all the CPUs of a machine with several' && exit 77; fi
start_nodes 2
configure_slurm 192.0.2.1 "NodeName=n[1-2] Sockets=1 CoresPerSocket=$cpus
PartitionName=bound Nodes=ALL CpuBind=core"
sed -i 's|task/none|task/affinity|' slurm.conf
slurmctld
for node in n1 n2; do on $node slurmd; done

show='grep Cpus_allowed_list /proc/self/status'
for option in --hint=nomultithread --threads-per-core=1 --partition=bound; do
  sbatch --quiet --wait --nodes 2 --ntasks-per-node "$cpus" "$option" --output cpus --wrap "mpirun $show"
  same "$(uniq -c <cpus | xargs)" "$((2 * cpus)) $($show | xargs)"
done
