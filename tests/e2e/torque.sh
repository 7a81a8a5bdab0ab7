#!/usr/bin/env bash
# berth on a Torque of four nodes: the one in BERTH_TEST_TORQUE_PREFIX, or else a stand-in.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"
start_cluster
# shellcheck source=tests/support/torque.sh
source "$source_dir/tests/support/torque$([[ -n $real_torque ]] || echo _stand_in).sh"
configure_torque
mom_priv=$torque_home/mom_priv

# n2 has hooks of its own, two of them one script. n4 has a job starter.
on n2 tee "$mom_priv/prologue" >/dev/null <<EOF
#!/bin/sh
echo "\${0##*/} \$1" >>$work/site-hooks
[ "\$4" != unwanted ]
EOF
on n2 chmod 500 "$mom_priv/prologue"
on n2 ln -s prologue "$mom_priv/epilogue.parallel"
printf '#!/bin/sh\nSITE_STARTER=ran exec "$@"\n' >site-starter
chmod 755 site-starter
on n4 tee -a "$mom_priv/config" <<<"\$job_starter $work/site-starter" >/dev/null
mom_files() { on "$1" sh -c "cd $mom_priv && ls -I jobs -I 'mom*' -l --time-style=+ && cat config"; }
before=$(mom_files n2 && mom_files n4)

site_options+=(--prefix "$torque" --torque-home "$torque_home")
holds "$(on n2 berth setup torque "${site_options[@]}")" "move $mom_priv/prologue to $mom_priv/site-hooks/prologue"
same "$(mom_files n2 && mom_files n4)" "$before"
for node in "${nodes[@]}"; do on "$node" berth setup torque "${site_options[@]}" --apply >/dev/null; done
same "$(on n2 berth setup torque)" 'There is nothing to change.'
start_torque
lacks_only_a_scheduler() { [[ $(setup_faults n1) == scheduler ]]; }
eventually lacks_only_a_scheduler
holds "$(pbsnodes n4)" 'gres=berth:units:2;sharers:4;contexts:8;usable:4;free:4'
if [[ -z $real_torque ]] || grep -qF libresource_plugin "$torque/sbin/pbs_mom"; then
  holds "$(pbsnodes n1 | xargs)" 'gres:contexts = 4 gres:free_contexts = 4 gres:units = 1 varattr:berth = units:1;'
fi

# A dry run decides, but another scheduler acts.
sched_said() { grep -qF "$1" sched.log; }
berth sched --dry-run --interval 1 2>sched.log &
job=$(ann_submits true -l nodes=2:ppn=4)
eventually sched_said "Job $job would start on n4:ppn=4+n3:ppn=4."
same "$(about "$job" state)" Q
[[ $(qstat -f "$job") != *comment* ]]
qrun -H n1:ppn=8 "$job"
eventually sched_said "Job $job was started on n1:ppn=8. berth would have chosen n4:ppn=4+n3:ppn=4."
kill $! && wait $!

# With so long an interval, only the server's calls wake it.
start_scheduler() {
  berth sched --interval 3000 2>>sched.log &
  scheduler=$!
}
start_scheduler
eventually sched_said Listening
exits 2 'If Maui or another scheduler is running' berth sched

start_now() {
  if [[ $(about "$1" state) == H ]]; then
    qrun -H "$2" "$1" || true
  else
    eventually has_reported n2 n3
    qrls "$1"
    kill -HUP "$scheduler"
  fi
}
has_reported() { [[ $(pbsnodes "$@" | grep -c 'usable:4;free:4') -ge $# && $(pbsnodes "$@") != *free:0* ]]; }
is_in_service() {
  local reports
  reports=$(pbsnodes "$1" | grep -o 'rectime=[0-9]*')
  has_reported_again() { [[ $(pbsnodes "$1") != *"$reports"* ]]; }
  eventually has_reported_again "$1"
  [[ $(pbsnodes "$1") != *ERROR* && -z $(pbsnodes -l) ]]
}
# shellcheck source=tests/support/cluster_cases.sh
source "$source_dir/tests/support/cluster_cases.sh"

# The site's hooks and job starter still run, and can still refuse a job. The shell is still a login shell.
job=$(ann_submits 'echo $LOGIN_SHELL; pbsdsh -u sh -c "echo \$SITE_STARTER"' -l nodes=n2+n4)
same "$(output_of "$job")" 'ran yes'
grep -qx "prologue $job" site-hooks
job=$(ann_submits true -l nodes=n1+n2)
as_ann berth wait "$job"
eventually grep -qx "epilogue.parallel $job" site-hooks
exits 1 '' as_ann berth wait "$(ann_submits true -N unwanted -l nodes=n2)"

# A suspended job is not taken for one that has left, although the server no longer lists it on its node.
job=$(ann_holds true -l nodes=n3)
qsig -s suspend "$job"
eventually says "$job" state S
same "$(ann_runs 'echo ran' -l nodes=n3)" ran
qsig -s resume "$job"
finish_jobs "$job"

# Torque's own qstat shows why a job waits.
comment_says() { [[ $(qstat -f -1 "$1" | grep 'comment =') == *"$2"* ]]; }
running=$(ann_holds true -l nodes=4:ppn=8,walltime=10:00)
comment_says "$running" EXACTNODE
waiting=$(ann_submits 'wc -l <$PBS_NODEFILE' -l nodes=2:ppn=8,walltime=10:00)
never=$(ann_submits true -l nodes=5)
unknown=$(ann_submits true -l ddisk=1gb)
eventually comment_says "$waiting" "It waits for job ${running%%.*} on"
eventually comment_says "$never" 'needs 5 separate hosts under EXACTNODE'
eventually comment_says "$unknown" 'the resource "ddisk=1gb" is not supported'
holds "$(as_ann showstart "$waiting")" 'Earliest start in'
same "$(as_ann showq --json | jq -c 'map_values(length)')" '{"active":1,"blocked":2,"idle":1}'
as_ann qdel "$never" "$unknown"

# A queue can be tied to nodes, however its jobs ask. The doctor names what berth does not honour.
qmgr() { for order; do "$torque/bin/qmgr" -c "$order"; done; }
finish_jobs "$running"
same "$(output_of "$waiting")" 16
qmgr 'set node n3 properties = fat' 'set node n2 properties = ib' 'create queue fat queue_type = execution' \
  'set queue fat '{started,enabled}' = true' 'set queue fat resources_default.neednodes = fat'
for request in nodes=1:ppn=4 procs=2 ncpus=2 walltime=1:00; do same "$(ann_runs hostname -q fat -l $request)" n3; done
qmgr 'set queue fat resources_default.nodes = 1:ppn=2'
same "$(ann_runs 'cat $PBS_NODEFILE' -q fat)" 'n3 n3'
qmgr 'unset queue fat resources_default.'{nodes,neednodes} 'set queue fat features_required = ib'
same "$(ann_runs hostname -q fat) $(ann_runs hostname -q fat -l feature=ib)" 'n2 n2'
qmgr 'set server node_pack = true'
holds "$(berth doctor || true)" 'FAULT  server: node_pack = '
qmgr 'unset server node_pack'

# As under ssh, a command that detaches a process through tmrsh does not lose it, however slow that process is.
detach="(sleep 0.3; exec setsid sh -c 'exec >/dev/null 2>&1; sleep 0.3; touch detached') &"
same "$(ann_runs "$prefix/lib/tmrsh n2 \"$detach\"; timeout 60 sh -c 'until [ -e detached ]; do sleep 0.1; done'; ls detached
  $prefix/lib/tmrsh n2 'exit 3'; echo \$?" -l nodes=n1+n2)" '3 detached'
# Open MPI's daemon does not detach at all, so its ranks stay in a session that pbs_mom knows.
same "$(ann_runs 'mpirun.openmpi --bind-to none --host n2 sh -c "ps -o args= -p \$PPID" | grep -c -e --daemonize
  true' -l nodes=n1+n2)" 0

qmgr 'set node '{n2,n3}' gpus = 2'
# shellcheck source=tests/support/gpu_cases.sh
source "$source_dir/tests/support/gpu_cases.sh"
# A job with a GPU on one node sees none on another, even if the server keeps the job's record from the prologue.
for may_look in ${real_torque:+false} true; do
  qmgr "set server query_other_jobs = $may_look"
  same "$(ann_runs "mpirun $show_gpus" -l nodes=n2+n3:gpus=1)" 'n2:: n3:0:unset'
  same "$(ann_runs "mpirun $show_gpus" -l nodes=n2+n3 -v CUDA_VISIBLE_DEVICES=1)" 'n2:: n3::'
done
# The job's login shell gets the signal too, and would die of most others.
same "$(ann_runs 'trap "echo warned; exit 0" WINCH; sleep 600 & wait' -l walltime=10:00,signal=WINCH@9:57,opsys=linux)" warned
# shellcheck source=tests/support/torque_pbs_pro_cases.sh
source "$source_dir/tests/support/torque_pbs_pro_cases.sh"

# Torque 2.5 starts a job's other processes without the job starter.
if [[ -z $real_torque ]]; then
  qmgr 'act as version 2.5'
  same "$(ann_runs "mpirun ~/show; mpiexec.hydra ~/show <>$endless_input" -l nodes=n3+n4 | tr ' ' -)" \
    n3-0-1-n3-0-1-n4-1-1-n4-1-1
  qmgr 'act as version 6.1'
fi

# shellcheck source=tests/support/torque_hangs.sh
source "$source_dir/tests/support/torque_hangs.sh"

# Without --scratch, a job keeps the TMPDIR that each of its moms gives it.
for node in n2 n3; do
  on $node mkdir -m 1777 "$disk/$node"
  on $node tee -a "$mom_priv/config" <<<"\$tmpdir $disk/$node" >/dev/null
  signal_mom HUP $node
done
tmpdirs() { ann_runs 'for mpi in "" "-mpi openmpi" "-mpi mpich"; do mpirun $mpi printenv TMPDIR; done | xargs dirname | sort -u' "$@"; }
same "$(tmpdirs -l nodes=n2+n3)" "$disk/scratch"
sed -i.with-scratch '/^scratch/d' /etc/berth/site.conf
same "$(tmpdirs -l nodes=n2+n3)" "$disk/n2 $disk/n3"
mv /etc/berth/site.conf{.with-scratch,}
on n2 sed -i '/^$tmpdir/d' "$mom_priv/config"
running=$(ann_holds true -l nodes=4:ppn=8)
waiting=$(ann_submits 'wc -l <$PBS_NODEFILE' -l nodes=2:ppn=8)

# It outlives a bad config, and the server. Its own restart loses nothing either.
echo 'RESERVATIONDEPTH many' >>maui.cfg
kill -HUP "$scheduler"
eventually sched_said 'Keeping the last good config: '"$work/maui.cfg:2"
stop_server
kill -HUP "$scheduler"
eventually grep -qE "(cannot connect to|lost) Torque's server|server does not answer" sched.log
start_server
eventually sched_said 'Scheduling again.'
printf '%s\n' 'FSPOLICY DEDICATEDPS' 'FSWEIGHT 1' 'FSUSERWEIGHT 1' 'USERCFG[DEFAULT] FSTARGET=50' >maui.cfg
kill -KILL "$scheduler"
wait "$scheduler" 2>/dev/null || true
start_scheduler
finish_jobs "$running"
same "$(output_of "$waiting")" 16
usage_is_kept() { [[ $(sqlite3 "$disk/state/usage.db" "SELECT count(*) FROM usage WHERE owner = 'ann'") -ge 1 ]]; }
eventually usage_is_kept

# A real server cannot be made to do these on cue.
if [[ -z $real_torque ]]; then
  "$torque/bin/qmgr" -c 'on next runjob refuse'
  job=$(ann_submits 'echo ran')
  same "$(output_of "$job")" ran
  sched_said "Job $job: The server refused to start it on n4:ppn=1: Resource temporarily unavailable"
  "$torque/bin/qmgr" -c 'on next runjob delete'
  job=$(ann_submits true)
  eventually sched_said "Job $job was deleted or changed before it could start."
  for fault in hang_up start_and_hang_up; do
    "$torque/bin/qmgr" -c "on next runjob $fault"
    same "$(ann_runs "echo ran >>$fault; cat $fault")" ran
  done
fi

# A restarted server has a node as down until its mom reports, and this scheduler has no timer to notice that.
all_are_up() { [[ -z $(pbsnodes -l) ]]; }
eventually all_are_up
job=$(ann_holds true -l nodes=n2)
kill "$scheduler" && wait "$scheduler"

# An undo harms no job, and is finished when the last one with a grant has ended. The nodes share /etc.
undo() { on "$1" berth setup torque --undo --apply; }
for node in n4 n2; do said=$(undo $node) && signal_mom HUP $node; done
holds "$said" "Wait for the jobs that berth has admitted here: $job."
same "$(mom_files n2 && mom_files n4)" "$before"
touch "$HOME/$job.go"
has_left_n2() { [[ -z $(on n2 find "$mom_priv/jobs" -name '*.JB') ]]; }
eventually has_left_n2
holds "$(undo n2)" "remove the scratch directory of job $job"
is_clean n2
on n2 test ! -e "$torque_home/berth-job-starter"
same "$(ls /etc/berth)" ''

# Without a site file, qsub is still Torque's, unless the user has asked for a queue of their own.
PATH=$PATH:$torque/bin
holds "$("$torque/bin/qstat" -f "$(ann_submits true -h -N no_site_file)")" no_site_file
as_ann berth up >/dev/null
same "$(ann_runs 'echo $BERTH_ENGINE')" embedded
as_ann berth down
holds "$("$torque/bin/qstat" -f "$(ann_submits true -h -N after_down)")" after_down
