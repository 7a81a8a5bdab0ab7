#!/usr/bin/env bash
# What all commands have in common.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# Each with its exit status for bad input.
commands=('2 berth' '2 berth '{up,reload,down,wait,why,place,policy,simulate,doctor,top,serve,probe,shellenv,agent,setup,sched,jdl,usage} '2 berth jdl '{submit,filter}
  '2 berth agent '{reserve,env,release,sweep,serve,launch} '2 '{qsub,qstat,qdel,qalter,qhold,qrls,qrun,qsig,pbsnodes,qmgr,qstart,qstop,qenable,qdisable,tracejob,mpirun,mpiexec}
  '1 '{pbsdsh,showq,showstart,checkjob,setres,showres,releaseres,setspri,runjob,diagnose,checknode,showbf,showconfig,showstats} '255 bsub')
for command in "${commands[@]}"; do
  read -ra words <<<"$command"
  holds "$("${words[@]:1}" --help)" 'Example:'
  exits "${words[0]}" '--no-such-option' "${words[@]:1}" --no-such-option
done
for command in mpicc oshcc oshrun; do holds "$($command --help)" 'Example:'; done

exits 2 'the command "dock" is not supported' berth dock
exits 2 'the option -X is not supported' qsub -X
exits 2 'is missing' qsub -l
exits 2 'only mpirun can start' berth agent launch 3<&-
for command in qstat pbsnodes 'qdel 1' 'berth policy' 'berth wait 1'; do
  read -ra words <<<"$command"
  exits 2 'no queue is running' "${words[@]}"
done
exits 0 'not running' berth down
exits 2 'cannot write the result' sh -c 'berth probe >/dev/full'

same "$(PATH=/usr/bin:/bin && eval "$("$build/bin/berth" shellenv)" && command -v mpirun)" "$build/bin/mpirun"
