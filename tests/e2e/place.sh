#!/usr/bin/env bash
# berth place.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

printf 'n[1-3] np=8\r\nn4 np=4 ib\r\n' >nodes
printf 'JOBNODEMATCHPOLICY EXACTNODE\nNODEALLOCATIONPOLICY FIRSTAVAILABLE\nPREEMPTPOLICY CHECKPOINT\n' >maui.cfg
answer() { berth place --json --nodes nodes "$@" 2>/dev/null | jq -c '[.outcome, .hosts]' || true; }

same "$(answer -l nodes=2:ppn=4)" '["run",[{"name":"n3","slots":8}]]'
same "$(answer -l nodes=2:ppn=4 --config maui.cfg --busy n1=5 --offline n2)" \
  '["run",[{"name":"n3","slots":4},{"name":"n4","slots":4}]]'
same "$(answer -l nodes=2:ppn=4 --config maui.cfg --policy pack)" '["run",[{"name":"n1","slots":8}]]'
same "$(answer -l nodes=1:ib --busy n4=4)" '["wait",[]]'
same "$(answer -l nodes=5 --policy exactnode)" '["never",[]]'
holds "$(berth place -l nodes=12 --nodes nodes --policy exactnode || true)" 'ask for nodes=2:ppn=6 or procs=12'

exits 0 'maui.cfg:3: PREEMPTPOLICY is unsupported' berth place -l nodes=1 --nodes nodes --config maui.cfg
exits 1 '' berth place -l nodes=1:ib --nodes nodes --offline n4
exits 1 '' berth place -l procs=29 --nodes nodes
exits 2 'ppn is "x"' berth place -l nodes=1:ppn=x --nodes nodes
exits 2 '"n9", which is not in the nodes file' berth place -l nodes=1 --nodes nodes --busy n9=1
exits 2 'from n4=0 to n4=4' berth place -l nodes=1 --nodes nodes --busy n4=5
exits 2 '--nodes is missing' berth place -l nodes=1
exits 2 'cannot open absent' berth place -l nodes=1 --nodes absent
