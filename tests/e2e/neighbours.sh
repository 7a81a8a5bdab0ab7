#!/usr/bin/env bash
# Machines that share a queue's home, and queues that share a machine.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

# Another login node has its own name and boot, and cannot reach this one's socket.
echo another-boot >boot_id
touch dead.sock
on_login2() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount --uts sh -c 'hostname login2 && mount --bind boot_id /proc/sys/kernel/random/boot_id &&
    mount --bind dead.sock "$BERTH_HOME/queue.sock" && exec "$@"' sh "$@"
}
up_with 'n1 np=2'
job=$(submit_held true)
refusal="is in use on $(hostname -s)"
echo true >true.sh
exits 2 "$refusal" on_login2 qsub true.sh
exits 2 "$refusal" on_login2 qstat
exits 2 "$refusal" on_login2 berth down

# A job that still runs keeps the home too, or the other machine would report it lost.
berth down 2>/dev/null
exits 2 "$refusal" on_login2 berth up
exits 2 "$refusal" on_login2 berth up --reset
touch go
berth up >/dev/null
berth wait "$job"

# A server whose socket has gone is reported, and not waited for.
mv "$BERTH_HOME/queue.sock" "$BERTH_HOME/hidden"
exits 2 'that does not answer here' qsub true.sh
mv "$BERTH_HOME/hidden" "$BERTH_HOME/queue.sock"

# A machine that no longer uses the home does not keep it.
berth down
echo 'login2 another-boot' >"$BERTH_HOME/queue.host"
berth wait "$(submit true)"
berth down

(($(berth probe --json | jq .cores) > 1)) || exit 0
# With its own copy of this file, the test does not see the cores that other queues on this machine have pinned.
cat /sys/devices/system/cpu/present >present
mount --bind present /sys/devices/system/cpu/present
show='grep Cpus_allowed_list /proc/self/status | cut -f2'
everywhere=$(eval "$show")
cores=$(berth probe --json | jq .cores)
berth up --reset >/dev/null
other() { BERTH_HOME=$work/other "$@"; }
stop_other() {
  local status=$?
  other berth down --cancel 2>/dev/null || true
  return "$status"
}
trap 'stop_other && finish || finish' EXIT

# Each job has cores of its own, whether the other is in the same queue or not.
for home in "$BERTH_HOME" "$work/other"; do
  rm -f go
  first=$(submit_held "$show")
  second=$(BERTH_HOME=$home submit_held "mpirun $show" -N second)
  touch go
  mine=$(output "$first")
  theirs=$(BERTH_HOME=$home output "$second")
  [[ $mine != "$theirs" && $mine != "$everywhere" && $theirs != "$everywhere" ]] || fail "pinned to $mine and $theirs"
done

# When all cores are taken, even by the job of a stopped server, a job neither waits nor is pinned.
rm go
filler=$(other submit_held true -l "ncpus=$cores")
other berth down 2>/dev/null
same "$(output "$(submit "$show; mpirun $show")" | xargs)" "$everywhere $everywhere"
touch go
other berth up >/dev/null
other berth wait "$filler"
same "$(output "$(submit "$show")")" "$mine"
