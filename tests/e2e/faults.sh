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
job=$(submit "echo \$PPID \$\$ >pids; sleep 1000")
eventually test -s pids
read -r shepherd script <pids
kill -9 "$shepherd"
exits 1 'The job was lost' berth wait "$job"
eventually gone "$script"
same "$(pbsnodes --json | jq '.[0].free')" 2

# A store from a later release is refused, and left as it is.
berth down
same "$(sqlite3 "$BERTH_HOME/queue.db" 'PRAGMA user_version') $(sqlite3 "$BERTH_HOME/nodes/n1/ledger.db" 'PRAGMA user_version')" '1 1'
sqlite3 "$BERTH_HOME/queue.db" 'PRAGMA user_version = 99'
exits 2 'has format 99' berth up
same "$(sqlite3 "$BERTH_HOME/queue.db" 'SELECT count(*) FROM jobs')" 7
