#!/usr/bin/env bash
# berth agent serve, berth serve and berth top.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

hostile=$'<img src=x onerror=alert(1)>"\'</table>\xff'
stand_in "$BERTH_SYSFS"

# serve COMMAND...: sets `url` and `server`.
serve() {
  rm -f address
  "$@" --listen 0 >address 2>log &
  server=$!
  eventually test -s address
  url=$(grep -o 'http://127.0.0.1:[0-9]*' address)
}
get() { curl --silent --noproxy '*' "${@:2}" "$url$1"; }
status() { get "$@" --output /dev/null --write-out '%{http_code}'; }
count() { grep -o "$1" page | wc -l; }
load_page() {
  browser --dump-dom "$url/" >page
  same "$(count '<img') $(count '<script') $(count '<link')" '0 0 0'
  holds "$(cat page)" '&lt;img src=x onerror=alert(1)&gt;'
}
has_no_helper() { ! pgrep -P "$server" >/dev/null; }

export HWLOC_SYNTHETIC='core:8 pu:1' BERTH_NODE=n7
berth agent reserve orphan --ranks 1 >/dev/null
rm -r "$BERTH_HOME"
sleep 1000 &
holder=$!
berth agent reserve "$hostile" --ranks 4 >/dev/null
berth agent reserve brief --ranks 2 --pid $holder >/dev/null
serve berth agent serve --interval 1
holds "$(cat log)" 'removed the orphan'

same "$(get /healthz)" ok
same "$(get /v1/node | jq -c '[.name, .free_cores, .units[0].free_contexts, .holders[4:], (.jobs | length)]')" \
  '["n7",2,1,["brief","brief",null,null],2]'
holds "$(get /metrics)" 'berth_contexts_free{node="n7",unit="qib0"} 1'
load_page
same "$(count ': brief"') $(count 'class="tile free"')" '3 4'
same "$(status /healthz --data x) $(status /absent) $(status / --header 'Host: elsewhere.example')" '405 404 403'
exits 2 'cannot listen' berth agent serve --listen "${url##*:}"
holds "$(berth top)" 'n7  cores AAAABB..  contexts AAB.'

kill $holder
eventually grep -q 'released the lapsed grant of job "brief"' log
eventually has_no_helper
echo '1: DOWN' >"$BERTH_SYSFS/class/infiniband/qib0/ports/1/state"
same "$(status /healthz) $(get /healthz)" '503 no adapter has an active port.'
eventually grep -q 'qib0 is not active' log
kill "$server"
wait "$server"
berth agent release "$hostile"
unset HWLOC_SYNTHETIC BERTH_NODE

stand_in "$BERTH_SYSFS"
serve berth serve
same "$(status /healthz)" 503
up_with 'n[1-2] np=8'
running=$(submit_held true -N "$hostile" -l nodes=2:ppn=4)
submit true -N "$hostile" -l nodes=2:ppn=8 >/dev/null
same "$(get /v1/cluster | jq -c '[.nodes[].free_cores, .jobs[].rule]')" '[4,4,null,"resources"]'
holds "$(get /metrics)" 'berth_jobs_waiting{rule="resources"} 1'
load_page
same "$(count ": $running\"")" 12
holds "$(cat page)" 'needs 2 separate hosts with 8 free cores'
holds "$(berth top --once)" 'n2  cores AAAA....  contexts AA..'

# On a terminal it draws until Ctrl-C, and then gives the screen back.
interrupt() {
  eventually grep -qs 'needs 2 separate' screen
  printf '\003'
}
interrupt | script --quiet --return --flush --command 'exec berth top' screen >/dev/null
holds "$(cat screen)" $'\e[?1049l'
