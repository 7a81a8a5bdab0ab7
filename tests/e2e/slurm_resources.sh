#!/usr/bin/env bash
# GPUs, licences and PBS Pro's select on a real Slurm. Other character devices stand in for the GPUs.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"
# shellcheck source=tests/support/slurm.sh
source "$source_dir/tests/support/slurm.sh"
start_cluster
configure_slurm 192.0.2.1 'GresTypes=gpu
Licenses=matlab:2
NodeName=n[1,4] CPUs=8 RealMemory=4000
NodeName=n[2-3] CPUs=8 RealMemory=4000 Gres=gpu:2'
printf 'NodeName=n[2-3] Name=gpu File=%s\n' /dev/zero /dev/full >gres.conf
berth setup slurm "${site_options[@]}" --apply >/dev/null
for node in n2 n3 n4; do on $node mkdir "$disk/state"; done
slurmctld
for node in "${nodes[@]}"; do on "$node" slurmd; done
all_are_idle() { [[ $(sinfo --noheader --format %T) == idle ]]; }
eventually all_are_idle
# shellcheck source=tests/support/gpu_cases.sh
source "$source_dir/tests/support/gpu_cases.sh"

same "$(ann_runs 'echo $NCPUS $(mpirun hostname | wc -l) $(uniq $PBS_NODEFILE | wc -l)' \
  -l select=2:ncpus=4:mpiprocs=2:mem=100mb,place=scatter)" '4 4 2'
same "$(ann_runs "srun $show_gpus" -l nodes=n2+n3)" 'n2:: n3::'
same "$(ann_runs 'echo $NCPUS $PBS_NP $(uniq -c $PBS_NODEFILE | awk "{ print \$1 }") $(mpirun hostname | wc -l)' \
  -l select=1:ncpus=2:mem=200mb+2:ncpus=4:mpiprocs=3,place=scatter)" '2 10 1 3 3 7'
exits 1 'the most that a node has is 2 GPUs' ann_submits true -l select=1:ngpus=3

running=$(ann_holds true -l gres=matlab:2)
waiting=$(ann_submits true -l software=matlab)
eventually says "$waiting" reason Licenses
as_ann qrerun "$running"
as_ann berth wait "$waiting"
as_ann qdel "$running"
