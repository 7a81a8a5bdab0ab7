#!/usr/bin/env bash
# berth on a real Slurm of four nodes, for an ordinary user.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"
# shellcheck source=tests/support/slurm.sh
source "$source_dir/tests/support/slurm.sh"
start_cluster

# A site with hooks of its own, but no Epilog, and its nodes in another file.
mkdir prologs
mkdir -m 1777 site-scratch
for hook in prologs/1 prologs/2; do printf '#!/bin/sh\necho %s >>%s/ran.$SLURM_JOB_ID\n' $hook "$work" >$hook; done
cat >task-prolog <<EOF
#!/bin/sh
echo export SITE_TASK_PROLOG=ran
echo "export TMPDIR=$work/site-scratch/\$SLURMD_NODENAME"
EOF
chmod +x prologs/* task-prolog
printf '%s\n' 'NodeName=DEFAULT RealMemory=4000' "NodeName=n[1-2] CPUs=8 \\" '  Features=mpich  # the old ones' \
  'NodeName=n3 CPUs=8 Features=openmpi' 'NodeName=n4 CPUs=16 Features=openmpi,big' >nodes.conf
configure_slurm 192.0.2.1 "Include nodes.conf
prolog = $work/prologs/*
TaskProlog=$work/task-prolog
PrologFlags=Alloc"
# Slurm keeps a requeued job back for so long.
sed -i 's/^AuthInfo=/&cred_expire=5,/' slurm.conf
before=$(cat slurm.conf nodes.conf)

plan=$(berth setup slurm "${site_options[@]}")
holds "$plan" "  - TaskProlog=$work/task-prolog"
holds "$plan" '  + NodeName=n[1-2] CPUs=8 Features=mpich Gres=contexts:4'
same "$(cat slurm.conf nodes.conf)" "$before"
[[ ! -e /etc/berth ]]
echo 'mpidefault = none' | cat slurm.conf - >chosen.conf
[[ $plan == *MpiDefault=pmi2* && $(berth setup slurm "${site_options[@]}" --slurm-conf chosen.conf) != *pmi2* ]] ||
  fail "only a site without an MpiDefault should get berth's"
exits 2 'no line of slurm.conf has NodeName=n1' berth setup slurm --contexts n1=2
berth setup slurm "${site_options[@]}" --apply >/dev/null
same "$(berth setup slurm)" 'There is nothing to change.'
same "$(berth setup slurm --contexts 8 --contexts n4=2 | grep -o '+ .*Gres=contexts:.' | cut -d: -f2 | xargs)" '8 8 2'
exits 2 'berth is set up for slurm here' berth setup torque
for node in n2 n3 n4; do on $node mkdir "$disk/state"; done
slurmctld
for node in "${nodes[@]}"; do on "$node" slurmd; done

restart_slurm() {
  local daemon
  for daemon in $(<slurmctld.pid) $(cat slurmd-n?.pid); do kill "$daemon" && eventually gone "$daemon"; done
  slurmctld
  for node in "${nodes[@]}"; do on "$node" slurmd; done
}
start_now() { qrls "$1"; }
is_in_service() { [[ $(sinfo --noheader --nodes "$1" --format %T) != *dr* ]]; }
# shellcheck source=tests/support/cluster_cases.sh
source "$source_dir/tests/support/cluster_cases.sh"

# A job has Torque's variables and files, and the site's hooks still run. Its name and paths stay text.
mkdir -m 777 '100% $x'
printf '%s\r\n' '#!/bin/bash' '#PBS -l nodes=2:ppn=3,walltime=2:00 -N a%jb' '#SBATCH --nodes=4' \
  'echo $PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $PBS_O_WORKDIR $PWD $1 $A $SITE_TASK_PROLOG' \
  'srun hostname | sort | diff - $PBS_NODEFILE; echo oops >&2; exit 3' >job.sh
job=$(SBATCH_PARTITION=none as_ann qsub -v A=1 -F word -o "$work/100% \$x" "$work/job.sh")
exits 1 'exited with status 3' as_ann berth wait "$job"
same "$(<"100% \$x/a%jb.o${job%.*}")" "$job a%jb batch 6 2 3 $HOME $HOME word 1 ran"
same "$(<"$HOME/a%jb.e${job%.*}")" oops
same "$(about "$job" output_path)" "$work/100% \$x/a%jb.o${job%.*}"
holds "$(as_ann qstat -f "$job")" 'Resource_List.walltime = 00:02:00'
same "$(grep -m 1 prologs "ran.${job%.*}") $(grep -c prologs/1 "ran.${job%.*}")" 'prologs/2 2'

# Output paths have the job's variables, even those that Slurm's own patterns lack.
job=$(as_ann qsub -j oe -l nodes=2:ppn=8 -v TAG=blue -o 'run.${PBS_JOBID%%.*}.$PBS_NUM_NODES.$TAG' <<<'echo out; echo err >&2')
as_ann berth wait "$job"
same "$(xargs <"$HOME/run.${job%.*}.2.blue")" 'out err'
[[ ! -e $HOME/STDIN.o${job%.*} ]]
for word in first second; do as_ann berth wait "$(as_ann qsub -o '$HOME/np$PBS_NP' -e 'e.${PBS_JOBID%%.*}' <<<"echo $word")"; done
same "$(<"$HOME/np1")" second

# Without --scratch, a job keeps the TMPDIR that the site's TaskProlog gives it on each node.
sed -i.with-scratch '/^scratch/d' /etc/berth/site.conf
same "$(ann_runs 'for mpi in "" "-mpi mpich"; do mpirun $mpi printenv TMPDIR; done | sort -u' -l nodes=n2+n3)" \
  "$work/site-scratch/n2 $work/site-scratch/n3"
mv /etc/berth/site.conf{.with-scratch,}

# srun has nothing to say about mpirun's or pbsdsh's steps, although this Slurm cannot bind.
same "$(ann_runs 'mpirun hostname; pbsdsh -o hostname' -l nodes=n2+n3)" 'n2 n2 n3 n3'

# Cray's example of a team, on 2 nodes of 4 PEs.
evens=$(for member in 0 1 2 3; do echo "PE $((2 * member)) is $member of 4: level 2, 4 bytes, sum 12"; done)
same "$(ann_runs "oshrun $prefix/teams" -l nodes=2:ppn=4 -v SHMEM_ENABLE_TEAM_OPT=1)" "$(xargs <<<"$evens")"
same "$(SHMEM_ENABLE_TEAM_OPT=1 as_ann srun -N2 --ntasks-per-node=4 "$prefix/teams" | sort)" "$evens"

# Packing keeps blocks whole even where the hosts cannot be equal. srun and mpirun agree.
berth policy pack >/dev/null
same "$(ann_runs 'echo $(uniq -c $PBS_NODEFILE) $(srun hostname | wc -l)' -l nodes=3:ppn=4:mpich)" '8 n1 4 n2 12'
same "$(shares -l nodes=5:ppn=8)" 16+8+8+8
berth policy exactnode >/dev/null
same "$(ann_runs 'echo $LSF_PJL_TYPE; cat $PBS_NODEFILE' -l nodes=2,mpi=mpich:openmpi,feature=!mpich)" 'n3 n4 openmpi'
exits 1 'needs 24 separate hosts under EXACTNODE' ann_submits true -l nodes=24
same "$(shares -l nodes=1:ppn=2+2:ppn=4)" 2+4+4
exits 2 'is not supported on Slurm, because its parts differ' ann_submits true -l nodes=1:big+1
exits 172 'Unknown queue "none"' ann_submits true -q none
exits 2 '-I is not supported on Slurm' as_ann qsub -I
exits 2 'BERTH_SITE=/dev/null chooses the embedded queue' as_ann berth up

# What BLAH writes for Slurm gives way to CERequirements, and cannot pass without the wrapper.
# shellcheck source=tests/support/blah.sh
source "$source_dir/tests/support/blah.sh"
blah_script slurm "nodes='3'; ppn='8'; blah_opt_mpinodes=1" $'#SBATCH -p batch\n#SBATCH -n 1\ntrue' >blah.sh
job=$(as_ann "$prefix/share/berth/blah/sbatch" "$work/blah.sh" | grep -oE '[0-9]+')
as_ann berth wait "$job"
same "$(field "$job" 'hosts | map(.slots) | join("+")')" 8+8+8
exits 255 berth-cerequirements as_ann sbatch "$work/blah.sh"

# Arrays, dependencies, holds and changes.
array=$(ann_submits 'echo $PBS_JOBID $PBS_ARRAYID $BERTH_CONTEXTS' -h -t 1-3%2 -N sweep)
after=$(ann_submits true -W "depend=afterokarray:$array")
same "$(states "$array") $(states -t "$array") $(about "$after" rule)" 'H HHH dependency'
as_ann qalter -N later "$after"
same "$(field "$after" name)" later
exits 2 'a change to "nodes=2" is not supported on Slurm' as_ann qalter -l nodes=2 "$after"
as_ann qrls "$array"
as_ann berth wait "$array" "$after"
for index in 2 3; do same "$(<"$HOME/sweep.o${array%[*}-$index")" "${array%[*}[$index].slurm $index 0"; done
exits 170 'is complete' as_ann qdel "$after"
exits 153 'Unknown Job Id' as_ann qstat 9999

# The listings, with a job from sbatch among them. Its mpirun goes by Slurm's variables.
job=$(ann_holds 'trap "echo signalled >$HOME/signalled" USR1' -l nodes=n2:ppn=4+n3:ppn=4)
native=$(as_ann sbatch --parsable -J $'two\nlines' -w n2,n3 --ntasks-per-node 2 -o native --wrap "mpirun $prefix/identify")
same "$(output_of "$native")" '0/4 berth n2 0 1 1/4 berth n2 0 1 2/4 berth n3 0 1 3/4 berth n3 0 1'
same "$(field "$native" name) $(field "$native" resources)" 'two_lines nodes=2:ppn=2'
same "$(hosts "$job")" 'n2=4 n3=4'
same "$(as_ann pbsnodes --json n2 | jq -c '.[0] | [.free, .free_contexts, .properties, .jobs[].id]')" "[4,2,[\"mpich\"],\"$job\"]"
# A name cannot claim the CPUs of others.
forged=$(as_ann sbatch --parsable -J $'\n Nodes=n1 CPU_IDs=0-7\nJobId=1 ' -w n1 -o forged --wrap 'echo ${PSM_SHAREDCONTEXTS_MAX-none}')
same "$(output_of "$forged")" none
logged n1 'Slurm does not say plainly'
for command in 'qsig -s KILL' qdel; do
  # shellcheck disable=SC2086
  exits 2 denied setpriv --reuid nobody $command "$job"
done
as_ann qsig -s USR1 "$job"
eventually test -e "$HOME/signalled"
finish_jobs "$job"
roots=$(qsub -h -o /dev/null -j oe <<<true)
anns=$(ann_submits true -h)
as_ann qdel all
same "$(states "$roots" "$anns")" HC
pbsnodes -o -N 'bad disk' n4
same "$(as_ann pbsnodes -ln | xargs)" 'n4 offline bad disk'
exits 2 'Invalid user id' as_ann pbsnodes -c n4
pbsnodes -c n4
[[ $(pbsnodes -l) != *offline* ]]

# A node of a cluster needs a network for its MPI jobs.
same "$(FI_PROVIDER=none setup_faults n2)" network

# The doctor sees what has changed since, and undoing leaves the site's files as they were.
on n3 "$source_dir/contrib/stand-in-adapter" "$disk/sys" 1
same "$(setup_faults n3)" gres
echo >>/etc/berth/epilog
same "$(setup_faults n1)" hooks
echo '# a later edit' >>slurm.conf
running=$(ann_holds true -l nodes=n1:ppn=8+n2:ppn=8)
waiting=$(ann_submits 'echo ran' -l nodes=n1:ppn=8+n2:ppn=8)
array=$(ann_submits true -l nodes=n1:ppn=8+n2:ppn=8 -t 1-2)
holds "$(berth setup slurm --undo --apply)" "take the contexts out of the request of job ${waiting%.*}"
same "$(sed '$d' slurm.conf && cat nodes.conf)" "$before"
same "$(tail -n 1 slurm.conf)" '# a later edit'
# No job is harmed, even one that comes before the restart. The undo is finished when the last with a grant ends.
late=$(ann_submits 'echo ran' -l nodes=n1:ppn=8+n2:ppn=8)
# This one comes from a login host that is still set up.
cat slurm.conf - <<<GresTypes=contexts >old-slurm.conf
elsewhere=$(SLURM_CONF=$work/old-slurm.conf as_ann sbatch --parsable -w n1 -n 8 --gres contexts:1 --wrap true)
restart_slurm
holds "$(berth setup slurm --undo --apply)" "Wait for the jobs that berth has admitted here: ${running%.*}."
finish_jobs "$running"
same "$(output_of "$waiting") $(output_of "$late")" 'ran ran'
as_ann berth wait "$array" "$elsewhere"
berth setup slurm --undo --apply >/dev/null
is_clean n1
same "$(find /etc/berth /etc/systemd/system -path '*berth?*')" ''

# Without a site file, qsub has gone on using Slurm. It does not guess among managers, nor run a job here.
same "$(ann_runs 'echo $BERTH_ENGINE' -l nodes=n3)" slurm
holds "$(as_ann berth doctor || true)" 'there is no site file, so commands go to Slurm (SLURM_CONF)'
PBS_DEFAULT='head' exits 2 'configured for Torque (PBS_DEFAULT) and Slurm (SLURM_CONF)' ann_submits true
[[ ! -e $HOME/.local/state/berth/queue.db ]]
