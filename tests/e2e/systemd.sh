#!/usr/bin/env bash
# berth's units under a real systemd, and the shared queue's cgroups, in an emulated machine.
# shellcheck disable=SC2016 # The jobs expand them.
# The script calls itself twice, each time with one more argument: in the emulated machine, and then under its systemd.
if (($# == 1)); then
  kernel=${BERTH_TEST_PEERS-}/kernel
  if [[ ! -d $kernel || ! -x /lib/systemd/systemd ]] || ! hash qemu-system-x86_64; then
    echo 'skipped: this needs contrib/install-packages cluster, and tests/support/install-peers in BERTH_TEST_PEERS'
    exit 77
  fi
  exec "$(dirname "$0")/../support/run-in-vm" "$kernel" "$0" "$(realpath "$1")" "$(realpath "$kernel")"
fi
if (($# == 2)); then
  # systemd becomes process 1 of a namespace, with empty targets in place of this machine's own services.
  set -e
  modprobe -d "$2" overlay
  mkdir -p /run/systemd/system/service.d /dev/pts
  mount -t cgroup2 none /sys/fs/cgroup
  mount -t devpts none /dev/pts
  mount -t tmpfs none /lib/systemd/system-generators
  mkdir /run/units
  for target in sysinit basic multi-user; do echo '[Unit]' >/run/units/$target.target; done
  printf '[Service]\nStandardOutput=append:/run/units.log\nStandardError=inherit\n' >/run/systemd/system/service.d/log.conf
  mount -t tmpfs none /lib/systemd/system
  mount -t tmpfs none /etc/systemd/system
  cp /run/units/* /lib/systemd/system
  container=berth unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=multi-user.target &>/run/systemd.log &
  until [[ -S /run/systemd/private ]]; do sleep 0.2; done
  exec nsenter --target "$(pgrep -x systemd)" --pid --mount --wd="$PWD" "$(realpath "$0")" "$@" under-systemd
fi
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/shared_queue.sh
source "$source_dir/tests/support/shared_queue.sh"
show_logs() { tail -n 20 /run/units.log; }
main_process() { systemctl show --property MainPID --value "$1"; }
has_restarted() { [[ $(main_process "$1") != @(0|"$2") ]]; }
# kill_unit UNIT: systemd starts it again.
kill_unit() {
  local before
  before=$(main_process "$1")
  ((before > 0)) || fail "$1 does not run"
  kill -KILL "$before"
  eventually has_restarted "$1" "$before"
}

# Two AMD GPUs, whose devices are really /dev/full and /dev/random.
mkdir -p dev/dri
for gpu in 0 1; do
  mkdir -p "sys/class/kfd/kfd/topology/nodes/$gpu"
  printf 'simd_count 440\ndrm_render_minor %s\n' $((128 + gpu)) >"sys/class/kfd/kfd/topology/nodes/$gpu/properties"
  mknod -m 666 "dev/dri/renderD$((128 + gpu))" c 1 $((7 + gpu))
done
berth setup local "${site_options[@]}" --apply >/dev/null
same "$(systemctl is-enabled berth-queue)" enabled
holds "$(berth doctor || true)" 'ok     cgroups'

# The kernel holds a job to its core and its GPU, which is the only one that ROCm can see there.
opened="for gpu in $work/dev/dri/*; do if head -c 1 \$gpu >/dev/null 2>&1; then echo \${gpu##*D}; fi; done"
first=$(submits ann "until [ -e go ]; do echo >>ticks; sleep 0.2; done; $opened" -l nodes=1:gpus=1)
same "$(runs bob "taskset -c 0-1 nproc; echo \$ROCR_VISIBLE_DEVICES; $opened" -l nodes=1:gpus=1)" '1 0 129'
fails 'memory' berth wait "$(submits bob "$opened; tail /dev/zero" -l mem=30mb -o hungry)"
[[ $(<homes/bob/hungry) != *12[89]* ]]

# A job that a manager has suspended stays so, whatever its owner sends it.
qsig -s suspend "$first"
is_frozen() { grep -q 'frozen 1' /sys/fs/cgroup/system.slice/berth-jobs.service/job.*/cgroup.events; }
eventually is_frozen
ticks=$(wc -l <homes/ann/ticks)
as ann pkill -CONT -u ann
sleep 1
same "$(wc -l <homes/ann/ticks)" "$ticks"
qsig -s resume "$first"

# Running jobs outlive a crash and a restart.
kill_unit berth-queue
systemctl restart berth-queue
eventually queue_answers
as ann touch go
same "$(output "$first")" 128
has_no_job_cgroup() { ! compgen -G '/sys/fs/cgroup/system.slice/berth-jobs.service/job.*' >/dev/null; }
eventually has_no_job_cgroup
berth setup local --undo --apply >/dev/null
same "$(systemctl is-active berth-queue berth-jobs | xargs || true)" 'inactive inactive'

# The units of a Torque site, against the stand-in for Torque.
hostname n1
echo '192.0.2.1 n1' >>/etc/hosts
nodes=(n1) disk=$work/disk
declare -A cores=([n1]=2)
on() { "${@:2}"; }
process_on() { echo $$; }
# shellcheck source=tests/support/torque_stand_in.sh
source "$source_dir/tests/support/torque_stand_in.sh"
configure_torque
berth setup torque --prefix "$torque" --torque-home "$torque_home" --state "$work/torque-state" --apply >/dev/null
start_torque
systemctl daemon-reload
systemctl enable --quiet --now berth-agent berth-sched
submits ann 'touch ran' >/dev/null
eventually test -e homes/ann/ran
eventually curl --noproxy '*' -sfo /dev/null "$(grep -om1 'http://[0-9.:]*' /run/units.log)"
systemctl stop berth-agent berth-sched
same "$(systemctl show --property Result --value berth-agent berth-sched | xargs)" 'success success'
