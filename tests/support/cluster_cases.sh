#!/usr/bin/env bash
# Sourced after cluster.sh, once Torque or Slurm runs there with berth set up. What must hold under both.
# The caller defines start_now JOB LOCATION, which starts a job whatever the scheduler thinks, and is_in_service NODE.
# shellcheck disable=SC2016,SC2154 # The jobs expand the first kind, and cluster.sh sets the second.

for node in "${nodes[@]}"; do eventually is_healthy "$node"; done

# A job lands as its request and the policy say.
same "$(shares -l nodes=4)" 1+1+1+1
same "$(shares -l nodes=2:ppn=4)" 4+4
same "$(shares -l nodes=4 -W x=NMATCHPOLICY:pack)" 4
same "$(berth policy pack)" pack
same "$(shares -l nodes=4)" 4
same "$(shares -l nodes=2:ppn=4)" 8
# With five or seven slots free on each node, no block is split.
crowd=("$(ann_holds true -l nodes=n1:ppn=3+n2:ppn=3+n3:ppn=3)" "$(ann_holds true -l nodes=n4:ppn=9)")
same "$(shares -l nodes=2:ppn=4)" 4+4
finish_jobs "${crowd[@]}"
same "$(berth policy exactnode)" exactnode

# Two jobs that share QLE7140 nodes get two contexts each, and ranks that a launcher of the manager has started.
ranks="mpirun $prefix/identify | cut -d' ' -f2- | sort -u"
first=$(ann_holds "$ranks" -l nodes=n1:ppn=4+n2:ppn=4)
second=$(ann_holds "$ranks" -l nodes=n1:ppn=4+n2:ppn=4)
for job in "$first" "$second"; do same "$(xargs <"$HOME/$job.said")" 'berth n1 0 2 berth n2 0 2'; done
# A failed qsub leaves a script with an empty id, which must not stand for some other job.
for command in qdel 'berth wait' 'berth why'; do
  # shellcheck disable=SC2086 # It may be two words.
  if as_ann $command '' &>/dev/null; then fail "$command took an empty id"; fi
done
# Nobody else can read a job's grant, and no user the ledger.
exits 1 'Permission denied' on n2 setpriv --reuid nobody cat "$(on n2 find "$disk/state/grants" -type f -print -quit)"
exits 1 'Permission denied' on n2 setpriv --reuid ann cat "$disk/state/nodes/n2/ledger.db"
# Nor can they enter its scratch space, or release it.
exits 2 'Permission denied' on n2 setpriv --reuid nobody ls "$(on n2 find "$disk/scratch" -mindepth 1 -print -quit)"
exits 2 '' on n2 setpriv --reuid nobody env BERTH_HOME="$disk/state" BERTH_NODE=n2 berth agent release "$first"
same "$(on n2 find "$disk/state/grants" -type f | wc -l)" 2

# A third waits, and says why. A job that is cancelled frees its grant.
third=$(ann_submits "$ranks" -l nodes=n1:ppn=8+n2:ppn=8)
eventually says "$third" rule resources
as_ann qdel "$first" "$second"
same "$(output_of "$third")" 'berth n1 0 4 berth n2 0 4'
for node in n1 n2; do eventually is_clean $node; done
# One that has its nodes to itself keeps them all.
same "$(ann_runs "$ranks" -n -l nodes=n1:ppn=4+n2:ppn=4)" 'berth n1 0 4 berth n2 0 4'
same "$(ann_runs "$ranks" -v PSM_SHAREDCONTEXTS=0 -l nodes=n1:ppn=3+n2:ppn=3)" 'berth n1 0 3 berth n2 0 3'

# Nodes with other cores and units give other values, whatever starts the process.
cat >"$HOME/show" <<'EOF'
#!/bin/sh
[ -O "$TMPDIR" ] && echo "$(hostname) $IPATH_UNIT $PSM_SHAREDCONTEXTS_MAX ${MINE-}"
EOF
chmod 755 "$HOME/show"
# As in output_of, Open MPI's warning about its own race is left out.
job=$(ann_holds 'export MINE=mine
  for launcher in mpirun "pbsdsh -o -E" "mpirun -mpi mpich" mpiexec.hydra "mpirun -mpi openmpi" \
    "mpirun.openmpi --bind-to none --hostfile $PBS_NODEFILE"; do
    echo "$launcher:" $($launcher ~/show </dev/null 2>&1 | grep -v "plm:rsh: Warning: setpgid" | sort -u) | sed "s/ --bind.*:/:/"
  done
  echo input | mpirun -H n4,n3 -l sh -c "hostname; cat" | sort | xargs
  echo input | mpirun -H n3,n4 -l sh -c "hostname; cat" | sort | xargs
  mpirun -H n3,n4 sh -c "exit 7" 2>/dev/null; echo $?' -l nodes=n3:ppn=4+n4:ppn=4)
same "$(<"$HOME/$job.said")" "$(printf '%s: n3 0 2 mine n4 1 1 mine\n' mpirun 'pbsdsh -o -E' 'mpirun -mpi mpich' mpiexec.hydra \
  'mpirun -mpi openmpi' mpirun.openmpi && printf '%s\n' '0: input 0: n4 1: n3' '0: input 0: n3 1: n4' 7)"
finish_jobs "$job"

# A node that is short of contexts requeues the job, whether it is the first or another, and stays in service.
for short in n2 n3; do
  free_contexts $short 0
  job=$(ann_submits "$ranks" -h -l nodes=n2:ppn=4+n3:ppn=4)
  start_now "$job" n2:ppn=4+n3:ppn=4
  eventually logged $short 'requeueing it: it needs 1 context, and 0 of 4 are free.'
  eventually says "$job" started null
  is_in_service $short
  free_contexts $short 4
  start_now "$job" n2:ppn=4+n3:ppn=4
  same "$(output_of "$job")" 'berth n2 0 2 berth n3 0 2'
done

# After a fault inside berth, a job runs with no grant on that node, and none of the other's.
on n3 mv "$disk/state/nodes"{,.good}
on n3 touch "$disk/state/nodes"
job=$(ann_submits "$ranks" -h -l nodes=n2:ppn=4+n3:ppn=4)
start_now "$job" n2:ppn=4+n3:ppn=4
same "$(output_of "$job")" 'berth n2 0 2 berth n3 - -'
logged n3 'The job runs without a grant.'
logged n3 "$disk/state/nodes"
is_in_service n3
on n3 rm "$disk/state/nodes"
on n3 mv "$disk/state/nodes"{.good,}

# The next prologue makes up for a lost epilogue, here because berth itself has gone.
job=$(ann_holds true -l nodes=n3:ppn=4)
on n3 mount --bind /bin/false "$prefix/bin/berth"
finish_jobs "$job"
eventually logged n3 "epilogue of job ${job%.slurm}: berth ended with status 1."
on n3 umount "$prefix/bin/berth"
same "$(ann_runs 'echo $PSM_SHAREDCONTEXTS_MAX' -l nodes=n3:ppn=8)" 4
logged n3 'left behind'
for node in "${nodes[@]}"; do eventually is_clean "$node"; done

# A grid job's 24 ranks run on three hosts under both policies, from a program in its sandbox.
echo "JobType = \"MPICH\"; Executable = \"identify\"; InputSandbox = \"$prefix/identify\"; StdOutput = \"ranks\";
  CERequirements = \"nodes == 3 && ppn == 8\"" >grid.jdl
for policy in pack exactnode; do
  berth policy $policy >/dev/null
  as_ann berth wait "$(as_ann berth jdl submit "$work/grid.jdl")"
  same "$(cut -d' ' -f3 "$HOME/ranks" | sort | uniq -c | awk '{ print $1 }' | xargs)" '8 8 8'
  rm "$HOME/ranks"
done
