#!/usr/bin/env bash
# The queue loses nothing when it, or a shepherd, stops.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

kill_server() {
  local server
  server=$(server_pid)
  kill -9 "$server"
  eventually gone "$server"
}

up_with 'n1 np=2'
for stop in 'berth down' kill_server; do
  rm -f go runs started
  ends_meanwhile=$(submit 'touch started; until [ -e go ]; do sleep 0.02; done; echo a >>runs; exit 5')
  outlives=$(submit 'echo b >>runs; sleep 1000')
  waits=$(submit 'echo c >>runs' -l nodes=1:ppn=2)
  eventually test -e started
  $stop 2>/dev/null
  touch go
  eventually has_lines 2 runs
  up_with 'n1 np=2'
  exits 1 'exited with status 5' berth wait "$ends_meanwhile"
  same "$(states "$outlives" "$waits")" RQ
  qdel "$outlives"
  berth wait "$waits"
  same "$(sort runs | xargs)" 'a b c'
done

# A job whose shepherd is killed is reported lost, and leaves no process or grant.
# That includes one that has left the job's session, environment and parentage. Another job's is left alone.
detaching() { submit "(env -i setsid sleep 1000 & echo \$! >$1.detached); echo \$PPID \$\$ >$1; sleep 1000"; }
bystander=$(detaching spared)
for stop in true kill_server; do
  rm -f pids
  job=$(detaching pids)
  eventually test -s pids -a -s spared
  read -r shepherd script <pids
  eventually grep -qx sleep "/proc/$(<pids.detached)/comm"
  $stop
  kill -9 "$shepherd"
  berth up >/dev/null
  exits 1 'The job was lost' berth wait "$job"
  gone "$script"
  gone "$(<pids.detached)"
  kill -0 "$(<spared.detached)"
done
qdel "$bystander"
exits 1 '' berth wait "$bystander"
same "$(pbsnodes --json | jq '.[0].free')" 2

# A deeply nested request gets an error, and the server goes on.
server=$(server_pid)
holds "$(cd "$BERTH_HOME" && python3 -c 'import socket
line = socket.socket(socket.AF_UNIX)
line.connect("queue.sock")
line.sendall((1000001).to_bytes(4, "big") + b"\x81" * 1000000 + b"\x01")
print(line.recv(1000))')" 'nested deeper than the limit'
same "$(server_pid)" "$server"

# A job's end is on disk before its scratch directory goes, and before its mail. A library notes each flush.
cc -shared -fPIC -o note_flushes.so -x c - <<'EOF'
/* Preloaded, this adds a line to the file $FLUSH_LOG for each flush to disk and each removed directory. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note(const char* event, const char* path) {
  const char* const name = getenv("FLUSH_LOG");
  if (name == NULL) return;
  const int log = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  dprintf(log, "%s %s\n", event, path);
  close(log);
}

int fsync(int descriptor) {
  char link[64];
  char path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0) note("flush", path);
  return (int)syscall(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) { return fsync(descriptor); }

int unlinkat(int directory, const char* name, int flags) {
  if ((flags & AT_REMOVEDIR) != 0) note("rmdir", name);
  return (int)syscall(SYS_unlinkat, directory, name, flags);
}
EOF
mkdir mailer
printf '#!/bin/sh\necho mail >>%s/events\n' "$work" >mailer/sendmail
chmod +x mailer/sendmail
berth down
PATH=$work/mailer:$PATH FLUSH_LOG=$work/events LD_PRELOAD=$work/note_flushes.so \
  ASAN_OPTIONS=verify_asan_link_order=0 berth up >/dev/null
events_of() {
  rm -f go
  job=$(submit_held ': >events' "$@")
  touch go
  berth wait "$job"
  sed -E 's|^rmdir berth\..*|scratch|; s|^flush .*/||' events | grep -xE 'scratch|mail|ending|queue.db-wal' | uniq | xargs
}
same "$(events_of)" 'queue.db-wal scratch'
same "$(events_of -m e)" 'ending mail queue.db-wal scratch'

# A store from a later release is refused, and left as it is.
berth down
same "$(sqlite3 "$BERTH_HOME/queue.db" 'PRAGMA user_version') $(sqlite3 "$BERTH_HOME/nodes/n1/ledger.db" 'PRAGMA user_version')" '1 3'
sqlite3 "$BERTH_HOME/queue.db" 'PRAGMA user_version = 99'
exits 2 'has format 99' berth up
same "$(sqlite3 "$BERTH_HOME/queue.db" 'SELECT count(*) FROM jobs')" 11
