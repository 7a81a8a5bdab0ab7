#!/usr/bin/env bash
# qsub's options, and what a job is given.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# With no queue running, qsub starts one on this machine.
job=$(echo 'echo out; echo err >&2; pwd; exit 3' | qsub)
same "$job" "1.$(hostname -s)"
exits 1 'exited with status 3' berth wait "$job"
same "$(cat STDIN.o1)" "out"$'\n'"$HOME"
same "$(cat STDIN.e1)" err
same "$(pbsnodes --json | jq -c 'map([.name, .np])')" "[[\"$(hostname -s)\",$(berth probe --json | jq .cores)]]"

up_with 'n[1-3] np=8'
mkdir logs start
cat >job.pbs <<'EOF'
#!/bin/bash
#PBS -N from-script -l nodes=3:ppn=2
#PBS -l walltime=10:00 -o logs -e logs/errors -v A=1,B=2
echo "${BASH_VERSION:+bash} $PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_ENVIRONMENT $PBS_O_WORKDIR $PBS_O_HOME $PWD"
echo "$PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $PBS_WALLTIME $A $B ${C-unset} $(xargs <"$PBS_NODEFILE") $(umask)"
echo oops >&2
EOF
job=$(umask 027 && C=3 qsub -N given -l nodes=2:ppn=2 -v B=two -d start job.pbs)
berth wait "$job"
same "$(cat logs/given.o2)" "bash $job given batch PBS_BATCH $work $HOME $work/start
4 2 2 600 1 two unset n1 n1 n2 n2 0027"
same "$(cat logs/errors)" oops
holds "$(qstat -f "$job")" '    exec_host = n1/0-1+n2/0-1'
same "$(qstat 2 | awk 'NR == 3 { print $1, $2, $5, $6 }')" "$job given C batch"

# As Windows saves it.
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' job.pbs; } >windows.pbs
holds "$(output "$(C=$'\xff 3' qsub -V -j oe windows.pbs)")" $'6 3 2 600 1 2 \xff 3 n1 n1 n2 n2 n3 n3'
berth wait "$(echo 'echo one; echo two >&2' | qsub -j eo -N joined)"
same "$(cat joined.*)" $'one\ntwo'
same "$(echo joined.*)" joined.e4

# A name is only ever text.
name=$'../<b>$(touch owned)\'"\xff'
job=$(submit 'printenv PBS_JOBNAME' -N "$name")
berth wait "$job"
same "$(cat "${name//\//_}.o5")" "$name"
holds "$(field "$job" name)" '<b>'
holds "$(qstat)" 'owned'
[[ ! -e owned ]]

exits 1 'qsub: nodes=24 needs 24 separate hosts under EXACTNODE, and this cluster has 3.
      For 24 cores, ask for nodes=3:ppn=8 or procs=24.' submit true -l nodes=24
exits 2 'STDIN:2: the resource "gpus=1" is not supported' submit $'#PBS -N x\n#PBS -l gpus=1\ntrue'
exits 2 'STDIN:1: the option -X is not supported' submit $'#PBS -X\ntrue'
exits 2 'cannot open absent.pbs' qsub absent.pbs
exits 2 'limit of 16 MiB' sh -c 'yes | qsub'
same "$(qstat --json | jq length)" 5

job=$(submit '#!/no/such/shell')
exits 1 'could not start' berth wait "$job"
holds "$(cat "$(field "$job" output_path)")" "Check the script's #! line"

# The rarer options.
same "$(output "$(submit $'#MINE -F "a \'b c\'"\necho "$2" "$PBS_O_WORKDIR" "$(umask)"' -C '#MINE' -w start -W umask=077)")" \
  "b c $work/start 0077"
same "$(submit true -z)" ''
holds "$(field "$(submit true -k oe -o elsewhere)" output_path)" "$HOME/STDIN.o"
same "$(output "$(submit 'ulimit -t; ulimit -v' -l cput=1:00,pvmem=2gb)" | xargs)" '60 2097152'
exits 172 'Unknown queue "long"' submit true -q long
exits 1 'mem' submit true -l mem=1000tb

# Options that are given twice, in the script and on the command line.
exits 2 'STDIN:2: "nodes=2:ppn=4" and "ncpus=1" together' submit $'#PBS -l nodes=2:ppn=4\n#PBS -l ncpus=1\ntrue'
exits 2 'together are not supported' submit $'#PBS -l ncpus=1\ntrue' -l nodes=2
exits 2 'together are not supported' berth place --nodes nodes -l nodes=2 -l ncpus=1
exits 0 '"procs=1" replaces "nodes=2"' submit $'#PBS -l nodes=2\ntrue' -l procs=1
first=$(submit true -h)
second=$(submit true)
job=$(submit "#PBS -W depend=afterok:$first"$'\ntrue' -W "depend=afterok:$second")
berth wait "$second"
same "$(states "$job")" H
qrls "$first"
berth wait "$job"
exits 0 'STDIN:1: "job.log" has no effect' submit $'#PBS -j oe job.log\n#PBS -l mem=2mbb\ntrue'

# Output paths have the job's variables, even those that it gets only when it starts.
# shellcheck disable=SC2016 # qsub expands these.
{
  mkdir '$HOME' "$HOME/2"
  job=$(submit 'echo one' -l nodes=2 -v TAG=blue -o 'run.${PBS_JOBID%%.*}.${PBS_NUM_NODES}.$TAG.log')
  same "$(output "$job") $(field "$job" output_path)" "one $work/run.${job%%.*}.2.blue.log"
  job=$(submit 'echo two' -l nodes=2 -N named -o '${HOME}/$PBS_NP/')
  same "$(output "$job") $(field "$job" output_path)" "two $HOME/2/named.o${job%%.*}"
  same "$(field "$(submit true -o '$PBS_O_WORKDIR/logs' -N x)" output_path | sed 's/[0-9]*$//')" "$work/logs/x.o"
  same "$(cd '$HOME' && field "$(submit true -o '${UNSET:-log}')" output_path)" "$work/\$HOME/log"
  rm -r '$HOME'
  job=$(submit 'echo three' -h -v TAG=red)
  qalter -h n -o '$HOME/$TAG.$PBS_NP' "$job"
  berth wait "$job"
  same "$(<"$HOME/red.1")" three
  exits 2 '"$UNSET" has no value in the job' submit true -o '$UNSET/log'
  job=$(submit 'echo four' -o '$(touch owned)`touch owned`' 2>notice)
  holds "$(<notice)" 'stays in the output path'
  same "$(output "$job") $(field "$job" output_path)" "four $work/"'$(touch owned)`touch owned`'
  [[ ! -e owned && ! -e $HOME/owned ]]
}
ln -s job.pbs link
exits 2 '-o would overwrite' qsub -o link job.pbs
exits 2 '-e would overwrite' qsub -e job.pbs <./link

echo 'CLASSCFG[default] MAXJOB=1' >maui.cfg
berth reload >/dev/null
berth wait "$(submit true -q default)"
