#!/usr/bin/env bash
# What Slurm's releases print differently, from stand-ins for its commands. And a login host without a site file.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# squeue and sinfo print one row, with each field from the file of that name.
mkdir -p slurm/bin fields
cat >slurm/bin/squeue <<EOF
#!/bin/bash
format=\${*: -1}
IFS=, read -ra fields <<<"\${format#--Format=}"
for field in "\${fields[@]}"; do printf '%s%s' "\$(cat "$work/fields/\${field%%:*}" 2>/dev/null)" "\${field#*:}"; done
EOF
cat >slurm/bin/scontrol <<EOF
#!/bin/sh
if [ "\$1" = --version ]; then cat "$work/fields/version"; else printf 'JobId=7 JobName=a\n Nodes=n1 CPU_IDs=0\n'; fi
EOF
ln -s squeue slurm/bin/sinfo
chmod +x slurm/bin/*
set_fields() { for setting; do echo "${setting#*=}" >"fields/${setting%%=*}"; done; }
printf 'engine = slurm\nprefix = %s\n' "$work/slurm" >site.conf
export BERTH_SITE=$work/site.conf

# From 23.02, the exit code is CODE:SIGNAL.
set_fields JobID=7 ArrayJobID=7 State=FAILED NodeList=n1 StartTime=1 EndTime=2 STDOUT=/out STDERR=/out
for case in 768=3 3:0=3 9=265 0:9=265; do
  set_fields "exit_code=${case%=*}"
  same "$(field 7 exit_status)" "${case#*=}"
done
# From 24.05, a job whose streams are joined lists no file for its errors.
for errors in /out '(null)' ''; do
  set_fields "STDERR=$errors"
  holds "$(qstat -f 7)" 'Join_Path = oe'
  same "$(field 7 error_path)" /out
done
# From 23.11, a slash follows "gres".
for gres in gres:contexts:2 gres/contexts:2; do
  set_fields State=RUNNING "tres-per-node=$gres"
  same "$(field 7 'hosts[0].contexts')" 2
done
# A node that saves power is not down.
set_fields Partition=batch CPUsState=0/1/0/1 Reason=none
for case in idle+powered_down= idle+cloud+powering_down= down+not_responding=down idle+drain=offline; do
  set_fields "StateComplete=${case%=*}"
  same "$(pbsnodes -l | grep -oE 'down|offline' || true)" "${case#*=}"
done

# From 24.05, there may be several prologs.
printf '%s\n' Prolog=/first Prolog=/second 'NodeName=n1' >slurm.conf
set_fields 'version=slurm 23.11.4'
exits 2 'Give Prolog once' berth setup slurm --prefix slurm --slurm-conf slurm.conf
set_fields 'version=slurm 24.05.0'
holds "$(berth setup slurm --prefix slurm --slurm-conf slurm.conf)" '+ #before-berth# Prolog=/second'

# Neither a manager whose commands are missing, nor a Slurm that only DNS names, leaves qsub to run a job here.
if [[ ! -e /etc/berth/site.conf && ! -e /etc/slurm/slurm.conf ]]; then
  unset BERTH_SITE
  PBS_CONF_FILE=$work/pbs.conf exits 2 'berth setup openpbs --prefix' submit true
  PATH=$work/slurm/bin:$PATH exits 2 'a Slurm controller answers on this machine' submit true
  [[ ! -e $BERTH_HOME/queue.db ]]
  export PBS_CONF_FILE=$work/pbs.conf
  berth up >/dev/null
  same "$(output "$(submit 'echo ran')")" ran
fi
