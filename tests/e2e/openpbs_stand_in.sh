#!/usr/bin/env bash
# berth's hook and engine for OpenPBS, against stand-ins for its Python module, its library and its qsub.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

hostname n1
chmod 755 "$work"
mkdir -p etc etc-work pbs/{bin,lib} spool/mom_priv/jobs installed/bin
mount -t overlay -o "lowerdir=/etc,upperdir=$work/etc,workdir=$work/etc-work" none /etc
unset BERTH_HOME BERTH_SITE
mkdir -p /etc/berth
printf '%s\n' 'engine = openpbs' "prefix = $work/pbs" "openpbs_home = $work/spool" "state = $work/state" \
  "sysfs = $work/sys" 'scratch = /dev/shm' 'policy = exactnode' >/etc/berth/site.conf
stand_in "$work/sys"
cp "$build/tests/libpbs.so.0" pbs/lib
cp "$build/bin/berth" installed/bin
printf '#!/bin/sh\necho "$*" >%s/asked; cat >/dev/null; echo 9.n1\n' "$work" >pbs/bin/qsub
chmod +x pbs/bin/qsub
# record KIND NAME ATTRIBUTE=VALUE...
record() { for each in "${@:3}"; do echo "$1 $2 ${each%%=*} ${each#*=}"; done >>pbs/records; }
record server n1 job_history_enable=True
record queue workq enabled=True started=True
for node in n1 n2; do
  record vnode $node "state=$([[ $node == n1 ]] && echo free || echo state-unknown,down)" resources_available.{host=$node,ncpus=8,contexts=4,ranks_per_context=4,mem=8388608kb}
done

# The hook.
hook_for() { sed "s|@BERTH@|$1|; s|@LOG@|$work/log|" "$build/share/berth/openpbs_hook.py"; }
hook_for "$work/installed/bin/berth" >hook.py
# event TYPE JQ_OBJECT FILTER
event() {
  /usr/bin/python3 -B "$source_dir/tests/openpbs/pbs.py" "${hook-hook.py}" "$(jq -nc --arg type "$1" "{\$type, node: \"n1\", user: \"nobody\"} + $2")" | jq -r "$3"
}
node='{ncpus: 8, contexts: 4, ranks_per_context: 4}'
asks() { event queuejob "{resources: $1, vnodes: {n1: $node, n2: ${2-$node}}}" '.resources | "\(.select) \(.place) \(.nodes)"'; }
same "$(asks '{nodes: "2:ppn=4:big", mem: "2gb"}')" '2:ncpus=4:mpiprocs=4:big=True:mem=1048576kb:contexts=2 scatter null'
same "$(asks '{nodes: "n2:ppn=8+fast"}')" '1:ncpus=8:mpiprocs=8:host=n2:contexts=4+1:ncpus=1:mpiprocs=1:fast=True:contexts=1 scatter null'
same "$(asks '{select: "2:ncpus=4:Odd=a/b+ncpus=1:contexts=3"}')" '2:ncpus=4:Odd=a/b:contexts=2+ncpus=1:contexts=3 null null'
same "$(asks '{select: "2:ncpus=4", place: "pack:excl"}')" '2:ncpus=4 pack:excl null'
same "$(asks '{nodes: "2:ppn=4"}' '{ncpus: 8}')" '2:ncpus=4:mpiprocs=4 scatter null'
berth policy pack >/dev/null
same "$(asks '{nodes: "8"}')" '8:ncpus=1:mpiprocs=1:contexts=0.5 free null'
same "$(asks '{nodes: "2:ppn=4#excl"}')" 'null null 2:ppn=4#excl'
holds "$(<log)" 'The request stays as it is.'
# A variable that is not UTF-8 leaves qsub's job without any.
holds "$(event queuejob '{variables: null, checkpoint: "u"}' .rejected)" 'is not UTF-8'
same "$(event queuejob '{variables: null}' .rejected) $(event queuejob '{variables: {V: "a\\,b"}}' .rejected)" 'null null'
holds "$(event queuejob '{variables: {V: "a\\\\\\,b"}}' .rejected)" 'the variable V has a backslash'
same "$(event exechost_periodic {} '.available | "\(.contexts) \(.ranks_per_context)"')" '4 4'

begins() {
  touch "spool/mom_priv/jobs/$1.JB"
  event execjob_begin "{job: \"$1\", exec_host2: \"n2:15002/0*4+n1:15002/0*2+n1:15002/1*2\"}" .rejected
}
task_gets() { event execjob_launch "{job: \"$1\", env: {TMPDIR: \"/var/tmp/pbs.$1\"}}" '.env | "\(.PSM_SHAREDCONTEXTS_MAX) \(.TMPDIR[:9])"'; }
same "$(begins 1.n1) $(task_gets 1.n1)" 'null 2 /dev/shm/'
echo 0 >sys/class/infiniband/qib0/nfreectxts
holds "$(begins 2.n1)" 'it needs 1 context, and 0 of 4 are free.'
echo 4 >sys/class/infiniband/qib0/nfreectxts
event execjob_end '{job: "1.n1"}' empty
same "$(find /dev/shm state/grants -mindepth 1)" ''

# On a busy machine, jobs that begin at the same moment share out the contexts, and the one too many is requeued.
busy=() hooks=()
for _ in 1 2 3 4; do sha1sum /dev/zero & busy+=($!); done
touch spool/mom_priv/jobs/1{1..5}.n1.JB
for number in 1{1..5}; do
  event execjob_begin "{job: \"$number.n1\", exec_host2: \"n2:15002/0+n1:15002/0\"}" '.rejected != null' >"rejected.$number" &
  hooks+=($!)
done
for each in "${hooks[@]}"; do wait "$each"; done
kill "${busy[@]}"
same "$(sorted cat rejected.*)" 'false false false false true'
for number in 1{1..5}; do event execjob_abort "{job: \"$number.n1\"}" empty; done
same "$(find /dev/shm state/grants -mindepth 1)" ''

# A berth that is missing, or that hangs, stops no job.
printf '#!/bin/sh\nexec sleep 600\n' >hung
chmod +x hung
for program in absent hung; do
  hook_for "$work/$program" | sed 's/^TIME_LIMIT = .*/TIME_LIMIT = 1/' >broken.py
  same "$(hook=broken.py begins 3.n1)" null
  holds "$(tail -n 1 log)" 'The job runs without a grant.'
done

# The engine.
job() {
  record "$1" "$2" Job_Name=flow Job_Owner=ann@n1 queue=workq ctime=1798000000 Hold_Types=n "Output_Path=n1:/home/ann/flow.o" \
    Resource_List.{ncpus=8,place=scatter,select=2:ncpus=4:mpiprocs=4:contexts=2} "${@:3}"
}
ran=(stime=1798000010 'exec_host=n1/0*4+n2/0*4' 'exec_vnode=(n1[0]:ncpus=2:contexts=1+n1[1]:ncpus=2:contexts=0.5)+(n2:ncpus=4:contexts=2)')
job job 4.n1 job_state=R "${ran[@]}"
job job 5.n1 job_state=Q "${ran[@]}" 'comment=Not Running: Insufficient amount of resource: contexts (R: 2 A: 0 T: 4)'
job finished 6.n1 job_state=F "${ran[@]}" obittime=1798000020 Exit_status=3
job finished '7[].n1' job_state=F array=True
for index in 1 2; do job finished "7[$index].n1" job_state=X "${ran[@]}" Exit_status=0; done
why() { berth why --json "$1" | jq -r "$2"; }
same "$(why 4 '.hosts | map("\(.name)=\(.slots)") | join(" ")')" 'n1=4 n2=4'
same "$(why 5 '"\(.rule) \(.started)"')" 'resources null'
holds "$(berth why 5)" 'Insufficient amount of resource: contexts'
exits 1 'exited with status 3' berth wait 6
berth wait '7[]'
for id in 8 ''; do fails 'Unknown Job Id' berth why "$id"; done
same "$(berth top | grep '^n[12]')" $'n1  cores AAAA....  contexts AA..\nn2  cores AAAA!!!!  contexts AA!!'
# The server goes on answering while a mom hangs, and keeps that mom's job in the substate 41, without a start time.
job job 10.n1 job_state=R substate=41 exec_host=n1/1 'exec_vnode=(n1:ncpus=1)' 'comment=Job was sent for execution'
holds "$(berth why 10)" 'Its script has not begun'
fails 'showbf is not supported on OpenPBS' showbf

# OpenPBS's qsub gets a job as it is, unless the job has options that only Torque has.
same "$(qsub -l nodes=2 -W sandbox=PRIVATE <<<true) $(<asked)" '9.n1 -l nodes=2 -W sandbox=PRIVATE'
qsub -t 1-5 <<<$'#PBS -n -l procs=3,walltime=60\ntrue' >/dev/null
for words in '-l walltime=00:01:00' '-l select=3:ncpus=1:mpiprocs=1 -l place=free:exclhost' '-J 1-5:1'; do holds "$(<asked)" "$words"; done
fails 'the array "1,2,4" is not supported on OpenPBS' qsub -t 1,2,4 <<<true
