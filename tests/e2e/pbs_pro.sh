#!/usr/bin/env bash
# PBS Pro's dialect, and the commands that workflow tools call.
# shellcheck disable=SC2016 # The jobs expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

up_with 'n1 np=8' 'n2 np=8' 'n3 np=8 gpus=1'
echo 'CLASSCFG[long] PRIORITY=0' >>maui.cfg
berth reload >/dev/null

report='echo $NCPUS $OMP_NUM_THREADS $(cat $PBS_NODEFILE) $(mpirun printenv BERTH_NODE | sort)'
same "$(output "$(submit "$report" -l select=2:ncpus=4)")" '4 4 n1 n1 n1 n1'
same "$(output "$(submit "$report" -l select=2:ncpus=4:mpiprocs=2:ompthreads=2 -l place=scatter)")" \
  '2 2 n1 n1 n2 n2 n1 n1 n2 n2'
same "$(output "$(submit "$report" -l select=1:ncpus=2:ngpus=1+1:ncpus=8:mpiprocs=2)")" '2 2 n3 n1 n1 n1 n1 n3'

array=$(submit 'echo $PBS_ARRAY_INDEX $PBS_ARRAY_ID' -J 2-7:2 -N sweep -P climate -k oed)
berth wait "$array"
same "$(cat sweep.o*.{2,4,6} | xargs)" "2 $array 4 $array 6 $array"
berth wait "$(submit 'echo named' -J 0-1 -o 'log.^array_index^')"
same "$(cat log.0 log.1 | xargs)" 'named named'

exits 7 '' submit 'exit 7' -W block=true
qsub -z -W block=true -j oe -o words -- printf '%s|' 'a b' '$HOME' -x
same "$(<words)" 'a b|$HOME|-x|'

# A finished job is C, or in PBS Pro's dialect F.
job=$(submit 'exit 3' -l select=1:ncpus=2,walltime=60 -N 123)
berth wait "$job" 2>/dev/null || true
same "$(qstat -f -F json "$job" | jq -c ".Jobs[\"$job\"] | [.Job_Name, .job_state, .Exit_status, .Resource_List.select]")" \
  '["123","F",3,"1:ncpus=2"]'
holds "$(qstat -f "$job")" 'job_state = C'
holds "$(qstat -x "$job")" '<job_state>C'
holds "$(BERTH_DIALECT=pbspro qstat -xf "$job")" 'job_state = F'
BERTH_DIALECT=pbspro exits 35 'Job has finished' qstat "$job"
BERTH_DIALECT=lsf exits 2 'Set it to torque or pbspro' qstat

server=$(qstat -B -f | sed -n 's/^Server: //p')
held=$(printf '#MSUB -N moab\n#PBS -h\ntrue\n' | msub)
holds "$(qstat -f "@$server")" "Job Id: $held"
same "$(qselect -s H) $(qselect -N moab) [$(qselect -q long)]" "$held $held []"
qmove long "$held"
same "$(qselect -q long)" "$held"
exits 172 'Unknown queue' qmove none "$held"
same "$(canceljob "$held")" "job '$held' cancelled"
for command in qsub qstat qdel qselect pbsnodes showq msub bsub; do same "$($command --version)" "$(berth --version)"; done
