#!/usr/bin/env bash
# Sourced, as root, in namespaces and a directory of the caller's own.

# configure_slurm ADDRESS LINES: munge, and a slurm.conf that is tuned for short jobs. The caller starts the daemons.
configure_slurm() {
  mungekey --keyfile munge.key
  munged --force --key-file "$PWD/munge.key" --socket "$PWD/munge" --pid-file "$PWD/munge.pid" \
    --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
  export SLURM_CONF=$PWD/slurm.conf
  # Of the two, this one asks nothing of the machine unless it is used.
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  cat >slurm.conf <<EOF
ClusterName=berth
SlurmctldHost=$(hostname -s)($1)
AuthInfo=socket=$PWD/munge
StateSaveLocation=$PWD/slurm-state
SlurmdSpoolDir=$PWD/spool-%n
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd-%n.pid
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd-%n.log
SlurmctldDebug=error
SlurmdDebug=error
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,default_queue_depth=1000
SlurmdParameters=config_overrides
$2
PartitionName=batch Nodes=ALL Default=YES
EOF
}
