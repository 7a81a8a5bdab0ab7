#!/usr/bin/env bash
# Sourced by torque.sh under EXACTNODE, when n2 and n3 have two GPUs each and only n3 has the property fat.
# shellcheck disable=SC2016,SC2154 # The jobs expand the first kind, and torque.sh sets the second.

pbs_pro() { as_ann env BERTH_DIALECT=pbspro "$@"; }
ranks='echo $NCPUS/$OMP_NUM_THREADS $(mpirun sh -c "echo \$(hostname)/\$OMP_NUM_THREADS" | sort)'

# The jobs are submitted together, and then checked.
scattered=$(ann_submits "#PBS -l select=2:ncpus=4:mpiprocs=2:ompthreads=2:ngpus=1:mem=1gb
$ranks" -l place=scatter)
mixed=$(ann_submits "$ranks"'; pbsdsh -u sh -c "echo \$(hostname)=\$PBS_VNODENUM"' \
  -l select=1:ncpus=3:mpiprocs=1:host=n1+1:ncpus=3:mpiprocs=3:fat=true)
printf '%s\n' '#MSUB -l nodes=n1:ppn=2' '#PBS -j oe' 'echo $PBS_NP $LOGIN_SHELL $WORD' >"$HOME/moab.sh"
moab=$(as_ann msub -v 'WORD=$(id)' moab.sh)
array=$(pbs_pro qsub -J 2-4:2 -N member -j oe <<<'echo $PBS_ARRAY_INDEX')
same "$(output_of "$scattered")" '2/2 n2/2 n2/2 n3/2 n3/2'
same "$(output_of "$mixed")" '3/3 n1/3 n3/3 n3/3 n3/3 n1=0 n3=1'
same "$(output_of "$moab")" '2 yes $(id)'
as_ann berth wait "$array"
same "$(cat "$HOME/member.o${array%%[*}".{2,4} | xargs)" '2 4'

# Chunks may share a host, whatever the site's policy. With -k d, the output is there while the job runs.
exits 7 '' as_ann qsub -W block=true -k oed -o live -l select=2:ncpus=4:mpiprocs=1 -- \
  sh -c 'uniq -c "$PBS_NODEFILE" | awk "{ print \$1 }"; echo "$1"; grep -c . live; exit 7' sh '$HOME; *'
same "$(xargs <"$HOME/live")" '2 $HOME; * 2'

# If the job cannot write its files itself, Torque delivers the message that says so.
as_ann mkdir results removed
job=$(ann_submits true -h -l select=1 -k oed -j n -o removed/out -e results/errors)
rmdir "$HOME/removed"
as_ann qrls "$job"
exits 1 '' as_ann berth wait "$job"
holds "$(<"$HOME/results/$job.OU")" removed/out

same "$(as_ann qstat -f -F json "$scattered" | jq -c '.Jobs[] | [.job_state, .Resource_List.nodes, .Resource_List.mem]')" \
  '["F","2:ppn=4:gpus=1","2gb"]'
exits 35 'Job has finished' pbs_pro qstat "$scattered"
holds "$(pbs_pro qstat -xf "$scattered")" 'Exit_status = 0'

exits 1 'the most that a node has is 2 GPUs' ann_submits true -l select=1:ngpus=3
exits 2 'cpu=zen4 in select= is not supported on Torque' ann_submits true -l select=1:cpu=zen4
exits 2 'set BERTH_DIALECT=pbspro' ann_submits true -l select=1 -P project
exits 2 '-I is not supported on Torque' as_ann qsub -I -l select=1

# Any other job is Torque's own, with its script unwrapped.
same "$(ann_runs '#PBS -N select=1
echo ${NCPUS-none} ${PBS_NODEFILE##*/aux/} | tr -d /' -l nodes=n1 | sed 's/[0-9]*\.n1/ID/')" 'none ID'
