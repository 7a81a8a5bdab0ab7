#!/usr/bin/env bash
# Sourced by each test, whose one argument is the build directory. It gives the test berth's commands,
# and a directory, a queue and a TMPDIR of its own.
set -euo pipefail

build=$(realpath "${1:?usage: TEST BUILD_DIRECTORY}")
source_dir=$(realpath "$(dirname "$0")/../..")

# A test that sets own_mounts runs again with a /dev/shm of its own, and may mount.
# One that sets own_network also has its own network, host name and process ids, so nothing outlives it.
if [[ ${own_network-} == yes ]]; then own_mounts=yes; fi
if [[ ${own_mounts-} == yes && -z ${IN_OWN_MOUNTS-} ]]; then
  namespace=(unshare --mount)
  if [[ ${own_network-} == yes ]]; then
    if ((EUID != 0)) || ! hash ip nft sshd slurmd; then
      echo 'skipped: this needs root, and contrib/install-packages cluster' && exit 77
    fi
    namespace+=(--net --uts --pid --fork --kill-child --mount-proc)
  fi
  if ((EUID != 0)); then namespace+=(--map-root-user); fi
  "${namespace[@]}" true || { echo 'skipped: this user cannot make namespaces' && exit 77; }
  IN_OWN_MOUNTS=yes exec "${namespace[@]}" "$0" "$@"
fi
if [[ ${own_mounts-} == yes ]]; then mount -t tmpfs none /dev/shm; fi
if [[ ${own_network-} == yes ]]; then
  # shellcheck source=tests/support/nodes.sh
  source "$source_dir/tests/support/nodes.sh"
  mount -t tmpfs -o mode=755 none /run
  cp "$source_dir/tests/support/leaks.supp" /run
  export LSAN_OPTIONS=suppressions=/run/leaks.supp:print_suppressions=0 TMPDIR=/run
fi

work=$(mktemp -d)
# shellcheck disable=SC2034 # torque.sh and openpbs.sh use them.
real_torque=${BERTH_TEST_TORQUE_PREFIX-} real_openpbs=${BERTH_TEST_OPENPBS_PREFIX-}
unset "${!PBS_@}" "${!BERTH_@}" "${!PSM_@}" "${!IPATH_@}" "${!LSF_@}" "${!LSB_@}" "${!FI_@}" "${!SLURM_@}" \
  "${!SHMEM_@}" "${!SMA_@}" PSC_MPIRUN_DEFAULTS_PATH
export PATH=$build/bin:$PATH HOME=$work/home BERTH_HOME=$work/state BERTH_SYSFS=$work/sys TMPDIR=$work/tmp
export LC_ALL=C SHELL=/bin/sh BERTH_SITE=/dev/null
mkdir "$HOME" "$BERTH_SYSFS" "$TMPDIR"
cd "$work"
# On a busy machine, mpiexec.hydra can die of SIGPIPE if it forwards end-of-file to ranks that have already
# exited. Where the ranks exit at once, add `<>"$endless_input"`: that FIFO never gives end-of-file.
endless_input=$work/endless-input
mkfifo -m 666 "$endless_input"

show_logs() { cat "$work/state/queue.log" 2>/dev/null || true; }
finish() {
  local status=$?
  jobs -p | xargs -r kill 2>/dev/null || true
  berth down --cancel 2>/dev/null || true
  if ((status != 0)); then show_logs; fi
  # A sanitizer's report from the server or a shepherd goes only here.
  if grep -sE 'Sanitizer|runtime error' "$work/state/queue.log" "$work/sched.log"; then status=1; fi
  if [[ ${own_network-} != yes ]]; then rm -rf "$work"; fi
  exit "$status"
}
trap finish EXIT
trap 'echo "FAILED: ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR

fail() {
  local frame=1
  while [[ ${BASH_SOURCE[frame]} == */lib.sh ]]; do ((++frame)); done
  echo "FAILED: ${BASH_SOURCE[frame]}:${BASH_LINENO[frame - 1]}: $1" >&2
  exit 1
}

same() { [[ $1 == "$2" ]] || fail "expected [$2], got [$1]"; }
holds() { [[ $1 == *"$2"* ]] || fail "expected [$2] in [$1]"; }

# exits STATUS TEXT COMMAND...: the command ends so, and TEXT is in what it writes to stderr.
exits() {
  local status=0 errors
  errors=$("${@:3}" 2>&1 >/dev/null) || status=$?
  ((status == $1)) || fail "${*:3}: expected status $1, got $status: $errors"
  holds "$errors" "$2"
}

# fails TEXT COMMAND...: like `exits`, for any failing status. When another MPI's launcher aborts a job, its
# status depends on which rank it reaps first.
fails() {
  local status=0 errors
  errors=$(timeout 120 "${@:2}" 2>&1 >/dev/null) || status=$?
  ((status != 0 && status != 124)) || fail "${*:2}: expected a failure, got status $status: $errors"
  holds "$errors" "$1"
}

# The limit is there to end a hang, not to measure.
eventually() {
  local deadline=$((SECONDS + ${PATIENCE-120}))
  while ((SECONDS < deadline)); do
    if "$@"; then return; fi
    sleep 0.02
  done
  fail "never true: $*"
}

gone() { [[ $(ps -o stat= -p "$1") != [^Z]* ]]; }
# A shell that is stopped during vfork shows as waiting on a disk, until its stopped child goes on.
is_stopped() { [[ $(ps -o state= -p "$1") == T || $(ps -o state= -p "$1")$(ps -o state= --ppid "$1") == D*T* ]]; }
has_lines() { [[ -e $2 && $(wc -l <"$2") == "$1" ]]; }
stand_in() { "$source_dir/contrib/stand-in-adapter" "$@"; }
sorted() { "$@" | sort | xargs; }

# Each reads what NetPIPE's -i or ScaLAPACK's xdlu wrote.
netpipe_passed() {
  same "$(grep -ci fail <<<"$1" || true)" 0
  (($(grep -c 'Integrity check passed' <<<"$1") >= 40)) || fail "too few integrity checks passed in [$1]"
}
xdlu_passed() {
  holds "$1" '240 tests completed and passed residual checks'
  holds "$1" ' 0 tests completed and failed residual checks'
}
# transports_loaded FILE: the network libraries that a job loaded, from what it wrote under LD_DEBUG=files.
transports_loaded() {
  grep -q 'file=libmpich' "$1" || echo '(no rank was started)'
  sed -nE 's/.*(file=lib(fabric|psm_infinipath)).* dynamically.*/\1/p' "$1" | sort -u
}

browser() {
  local as_root=()
  if ((EUID == 0)); then as_root=(--no-sandbox); fi
  chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync \
    --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' \
    --user-data-dir="$work/browser" "${as_root[@]}" "$@" 2>/dev/null
}

# This test's own server: the one that writes to its log. A shepherd looks the same between its fork and its exec, so the
# children of a server are left out.
server_pid() {
  local pid parent alike
  alike=$(pgrep -f '/berth queue server$') || return 0
  for pid in $alike; do
    parent=$(awk '$1 == "PPid:" { print $2 }' "/proc/$pid/status" 2>/dev/null) || continue
    if [[ /proc/$pid/fd/1 -ef $BERTH_HOME/queue.log ]] && ! grep -qx "$parent" <<<"$alike"; then echo "$pid"; fi
  done
}

# up_with LINE...: a queue with these lines as its nodes file, and EXACTNODE from the top.
up_with() {
  printf '%s\n' "$@" >nodes
  printf 'JOBNODEMATCHPOLICY EXACTNODE\nNODEALLOCATIONPOLICY FIRSTAVAILABLE\n' >maui.cfg
  berth up --nodes nodes --config maui.cfg >/dev/null
}

# submit SCRIPT_TEXT QSUB_OPTION...: prints the id. The job starts in the test's directory.
submit() { qsub -d "$work" -j oe "${@:2}" <<<"$1"; }
# The same, but the script runs only once the file `go` exists.
submit_held() { submit "until [ -e go ]; do sleep 0.02; done; $1" "${@:2}"; }

field() { qstat --json "$1" | jq -r ".[0].$2"; }
states() { qstat --json "$@" | jq -j '.[].state'; }
hosts() { field "$1" 'hosts | map("\(.name)=\(.slots)") | join(" ")'; }

# The output of a job, which must succeed.
output() {
  berth wait "$1" || echo "(the job failed)"
  cat "$(field "$1" output_path)"
}
