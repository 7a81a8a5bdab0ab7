#!/usr/bin/env bash
# A queue with more jobs than fit on one page of a listing: counts, filters, estimates and dependency fans.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

printf 'n1 np=2\n' >nodes
printf 'CLASSCFG[single] MAXJOB=1\n' >maui.cfg
berth up --nodes nodes --config maui.cfg >/dev/null
totals() { showq "$@" | tail -n 1 | tr -dc '0-9 ' | xargs; }
# showq -r counts the waiting jobs from the server's index, and a full showq from their records.
counts_are() { same "$(totals -r) / $(totals -b) / $(totals)" "$1 / $1 / $1"; }

running=$(submit_held true -q single -l walltime=1000)
first=$(submit true -l nodes=1:ppn=2,walltime=100)
array=$(submit true -t 1-250 -l nodes=1:ppn=2,walltime=100)
limited=$(submit true -t 1-5 -q single -l walltime=10)
held=$(submit true -t 1-3 -h)
after=$(submit true -t 1-4 -W "depend=afterok:$first")
later=$(submit true -a "$(date -d tomorrow +%Y%m%d%H%M)")
counts_are '265 1 251 13'
same "$(totals -r -u nobody)" '0 0 0 0'
same "$(qstat -t --json "$array" | jq -c 'map(.array_index) == [range(1; 251)]')" true
same "$(qstat -t --json | jq -c 'map(.id) | [length, (unique | length)]')" '[265,265]'
same "$(states)" RQQQHHW
same "$(showq -r --json | jq -c 'map_values(map(.id))')" "{\"active\":[\"$running\"]}"
same "$(field "$first" 'reservation | [.start, .hosts[0].name, .hosts[0].slots] | join(" ")')" \
  "$(($(field "$running" started) + 1000)) n1 2"

qhold -t 1-10 "$array"
qdel -t 241-250 "$array"
qdel "$held" "$later"
qalter -W depend= -l nodes=1:ppn=2 "$after"
counts_are '251 1 235 15'
berth down 2>/dev/null
berth up >/dev/null
counts_are '251 1 235 15'
same "$(qstat -Q --json | jq 'map(.complete) | add')" 14

# More estimates are asked for than may run at once, and each client gets its own.
askers=()
for member in {11..16}; do
  berth why --json "${array/\[\]/[$member]}" >"why.$member" &
  askers+=($!)
done
wait "${askers[@]}"
same "$(jq -sc '.[0].expected_start as $first | map(.expected_start - $first)' why.*)" '[0,100,200,300,400,500]'
has_only_its_shepherd() { ! pgrep -P "$(server_pid)" -f 'queue server' >/dev/null; }
eventually has_only_its_shepherd
qdel "$limited" "$array" "$after" "$first"

# Dependents of a member, of a number of members, of the whole array and of many jobs each see their own event.
# shellcheck disable=SC2016 # The job expands it.
array=$(submit '[ $PBS_ARRAYID != 3 ]' -t 1-3 -h)
member() { echo "${array/\[\]/[$1]}"; }
of_one=$(submit true -W "depend=afterok:$(member 1)")
of_two=$(submit true -W "depend=afterokarray:$(member '][2')")
of_all=$(submit true -W "depend=afterokarray:$array")
of_many=$(submit true -W "depend=afterok:$of_one:$of_two,afternotok:$(member 3)")
qrls -t 1 "$array"
berth wait "$of_one"
same "$(states "$of_two" "$of_all" "$of_many")" HHH
same "$(field "$of_many" comment | grep -o after | wc -l)" 2
qrls -t 2-3 "$array"
berth wait "$of_many"
holds "$(field "$of_all" comment)" 'can no longer be met'
