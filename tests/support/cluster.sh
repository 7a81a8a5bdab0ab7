#!/usr/bin/env bash
# Sourced after lib.sh, with own_network. It makes a site of four nodes that has berth installed, and a user, ann.
# shellcheck disable=SC2016,SC2154 # The jobs expand the first kind, and lib.sh sets the second.

nodes=(n1 n2 n3 n4)
# shellcheck disable=SC2034 # The tests use it.
declare -A cores=([n1]=8 [n2]=8 [n3]=8 [n4]=16)
prefix=$work/berth
# Each node has its own.
disk=$work/disk

# cover NODE DIRECTORY: from now on, what that node changes there stays with it.
cover() {
  local layers
  layers=$(mktemp -d)
  mkdir "$layers/work" && mkdir -m "$(stat -c %a "$2")" "$layers/upper"
  on "$1" mount -t overlay -o "lowerdir=$2,upperdir=$layers/upper,workdir=$layers/work" none "$2"
}

# Every node has a QLE7140. On n4 that is unit 1, beside a unit whose link is down.
start_cluster() {
  local node program
  chmod 755 "$work"
  mkdir "$prefix" "$disk"
  cp -a "$build"/{bin,lib,share} "$build"/tests/runtime/{identify,shmem/teams} "$prefix"
  # Jobs do not inherit the leak suppressions, and under srun a copy must be shown the libraries.
  for program in "$prefix"/{identify,teams}; do
    if [[ $program == */identify ]] && ! ldd "$program" | grep libasan >/dev/null; then continue; fi
    mv "$program"{,.real}
    printf '#!/bin/sh\nLD_LIBRARY_PATH=%s LSAN_OPTIONS=%s exec %s\n' "$prefix/lib" "$LSAN_OPTIONS" "$program.real" >"$program"
    chmod 755 "$program"
  done
  export PATH=$prefix/bin:$PATH
  unset BERTH_HOME BERTH_SITE BERTH_SYSFS
  cover n1 /etc
  rm -rf /etc/berth
  echo "ann:x:61000:61000::$HOME:/bin/bash" >>/etc/passwd
  echo 'ann:x:61000:' >>/etc/group
  echo "PATH=$prefix/bin:\$PATH LOGIN_SHELL=yes; export PATH LOGIN_SHELL" >"$HOME/.profile"
  chown ann: "$HOME"
  start_nodes 4
  for node in "${nodes[@]}"; do
    on "$node" mount -t tmpfs -o mode=755 none "$disk"
    on "$node" mkdir -m 1777 "$disk/scratch"
    on "$node" "$source_dir/contrib/stand-in-adapter" "$disk/sys"
  done
  on n4 "$source_dir/contrib/stand-in-adapter" "$disk/sys" 1
  on n4 tee "$disk/sys/class/infiniband/qib0/ports/1/state" <<<'1: DOWN' >/dev/null
  echo 'JOBNODEMATCHPOLICY EXACTNODE' >maui.cfg
  # shellcheck disable=SC2034 # The tests use it.
  site_options=(--config "$work/maui.cfg" --state "$disk/state" --scratch "$disk/scratch" --sysfs "$disk/sys")
}

as_ann() { (cd "$HOME" && setpriv --reuid ann --regid ann --init-groups env -u TMPDIR SHELL=/bin/bash LOGNAME=ann USER=ann "$@"); }
# ann_submits SCRIPT_TEXT QSUB_OPTION...: prints the id.
ann_submits() { as_ann qsub -j oe "${@:2}" <<<"$1"; }
# The same, but it returns when the script has written JOB.said, and the job stays until finish_jobs.
ann_holds() {
  local job
  job=$(ann_submits "{ $1; } >\$PBS_JOBID.part; mv \$PBS_JOBID.{part,said}; until [ -e \$PBS_JOBID.go ]; do sleep 0.1; done" "${@:2}")
  eventually test -e "$HOME/$job.said"
  echo "$job"
}
finish_jobs() {
  local job
  for job; do touch "$HOME/$job.go"; done
  as_ann berth wait "$@"
}
about() { as_ann berth why --json "$1" | jq -r ".$2"; }
says() { [[ $(about "$1" "$2") == *"$3"* ]]; }
# Sorted, on one line.
output_of() {
  as_ann berth wait "$1" || echo '(the job failed)'
  # Open MPI warns if its child has started tmrsh before the parent has set that child's process group.
  sorted sed '/plm:rsh: Warning: setpgid/d' "$(about "$1" output_path)"
}
ann_runs() { output_of "$(ann_submits "$@")"; }
# How many slots the job's node file gives each host.
shares() { ann_runs 'uniq -c <$PBS_NODEFILE | awk "{ print \$1 }"' "$@" | tr ' ' +; }
is_clean() { [[ -z $(on "$1" find "$disk/scratch" "$disk/state/grants" -mindepth 1) ]]; }
logged() { on "$1" grep -qsF "$2" "$disk/state/hooks.log"; }
free_contexts() { on "$1" tee "$disk/sys/class/infiniband/qib0/nfreectxts" <<<"$2" >/dev/null; }
# The topics of the faults that the doctor finds in the setup.
setup_faults() {
  on "$1" berth doctor --json | jq -r '[.checks[] | select(.ok | not) | .topic] - ["locked memory", "link"] | join(" ")' || true
}
is_healthy() { [[ -z $(setup_faults "$1") ]]; }

# lib.sh calls it after a failure.
show_logs() {
  local node
  tail -n 15 "$work/sched.log" 2>/dev/null || true
  for node in "${nodes[@]}"; do on "$node" tail -v "$disk/state/hooks.log" 2>/dev/null || true; done
}
