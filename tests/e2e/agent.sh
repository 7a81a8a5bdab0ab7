#!/usr/bin/env bash
# berth probe and berth agent, on stand-in adapters.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

export HWLOC_SYNTHETIC='package:2 core:4 pu:2'
same "$(berth probe --json | jq -c 'del(.gpus)')" '{"cores":8,"units":[],"verbs":[]}'
berth agent reserve plain --ranks 2 >/dev/null
same "$(berth agent env plain --json | jq -c keys)" '["BERTH_GRANT","TMPDIR"]'
berth agent release plain

stand_in "$BERTH_SYSFS"
same "$(berth probe --json | jq -c .units)" \
  '[{"active":true,"contexts":4,"driver":"ib_qib","free_contexts":4,"name":"qib0","numa_node":-1,"unit":0}]'
exits 2 'BERTH_SYSFS is "absent"' env BERTH_SYSFS=absent berth probe

# A job's id, and the scratch root, stay text.
job="1 '\$(touch owned)"
mkdir "$TMPDIR/it's \$(here)"
same "$(TMPDIR="$TMPDIR/it's \$(here)" berth agent reserve "$job" --ranks 4)" '4 cores, 2 contexts on unit 0'
same "$(berth agent reserve "$job" --ranks 4)" '4 cores, 2 contexts on unit 0'
seen=$(PSM_RANKS_PER_CONTEXT=1 sh -c "$(berth agent env "$job"); env; stat -c %a \"\$TMPDIR\"")
same "$(grep -E '^(IPATH|PSM)|^700' <<<"$seen" | sort | xargs)" \
  '700 IPATH_NO_CPUAFFINITY=1 IPATH_UNIT=0 PSM_MULTIRAIL=0 PSM_SHAREDCONTEXTS_MAX=2'
[[ ! -e owned ]]
exits 0 'is cut to 2' env PSM_SHAREDCONTEXTS_MAX=4 berth agent env "$job"
exits 1 'needs 5 cores, and 4 of 8 are free' berth agent reserve other --ranks 5
exits 1 'whole node' berth agent reserve other --ranks 1 --exclusive
exits 2 '--ranks is "0"' berth agent reserve other --ranks 0
berth agent release "$job"
berth agent release "$job"
exits 1 'has no grant' berth agent env "$job"
rmdir "$TMPDIR/it's \$(here)"

# Of twelve at once, on a new ledger, exactly four get the four contexts.
export BERTH_NODE=racing HWLOC_SYNTHETIC='core:32 pu:1'
for number in {1..12}; do
  (berth agent reserve "$number" --ranks 2 >/dev/null 2>&1 && echo 0 || echo $?) >>statuses &
done
wait
same "$(sort statuses | uniq -c | xargs)" '4 0 8 1'
for number in {1..12}; do berth agent release "$number"; done
same "$(ls "$TMPDIR")" ''

# A port that waits for a subnet manager is of no use.
stand_in "$BERTH_SYSFS" 1 16
echo '2: INIT' >"$BERTH_SYSFS/class/infiniband/qib0/ports/1/state"
same "$(berth probe --json | jq -c '.units | map(.active)')" '[false,true]'
same "$(berth agent reserve late --ranks 4 --exclusive --json | jq -c '[.contexts, .units]')" '[4,[1]]'
