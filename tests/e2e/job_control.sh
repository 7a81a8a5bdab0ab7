#!/usr/bin/env bash
# qhold, qrls, qalter, qrun, qsig, qdel, pbsdsh, start times and walltime.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

stand_in "$BERTH_SYSFS"
up_with 'n[1-2] np=4'

job=$(submit true -h)
qhold -h s "$job"
qrls "$job"
same "$(states "$job") $(field "$job" holds)" 'H s'
qalter -N renamed -l nodes=2:ppn=2 -p 5 -o log "$job"
exits 1 'needs 3 separate hosts' qalter -l nodes=3 "$job"
qrls -h s "$job"
berth wait "$job"
same "$(field "$job" name) $(hosts "$job") $(field "$job" output_path)" "renamed n1=2 n2=2 $work/log"
for command in qhold qrls qrun qsig 'qalter -N x'; do
  read -ra words <<<"$command"
  exits 153 'Unknown Job Id' "${words[@]}" 99
  exits 170 'Request invalid for state of job' "${words[@]}" "$job"
done

job=$(submit true -a "$(date -d tomorrow +%Y%m%d%H%M)")
same "$(states "$job") $(berth why --json "$job" | jq '.expected_start == .not_before')" 'W true'
qalter -a "$(date -d '2 seconds' +%Y%m%d%H%M.%S)" "$job"
berth wait "$job"
(($(field "$job" started) >= $(field "$job" not_before)))

# qrun goes ahead of its turn, by the scheduler's rule, and never onto slots in use.
submit 'sleep 1000' -l nodes=2:ppn=2,walltime=10:00 >/dev/null
wide=$(submit true -l nodes=2:ppn=4,walltime=10:00)
late=$(submit true -l nodes=2:ppn=2,walltime=1:00:00)
pinned=$(submit true -h)
same "$(states "$wide" "$late")" QQ
exits 198 'needs 2 separate hosts with 4 free cores' qrun "$wide"
exits 216 'Unknown node "n9"' qrun -H n9 "$pinned"
qrun "$late"
berth wait "$late"
qrun -H n2 "$pinned"
berth wait "$pinned"
same "$(hosts "$late"), $(hosts "$pinned")" 'n1=2 n2=2, n2=1'
qdel all
exits 1 'before it started' berth wait "$wide"

job=$(submit "trap 'echo caught >>signals' USR1; echo \$\$ >pid; while :; do sleep 0.02; done" -l walltime=10:00)
eventually test -s pid
qsig -s SIGUSR1 "$job"
eventually test -s signals
qsig -s suspend "$job"
eventually is_stopped "$(<pid)"
same "$(states "$job")" S
qsig -s resume "$job"
same "$(states "$job")" R
exits 167 'illegal signal' qsig -s LOUD "$job"
exits 169 'while job running' qalter -l nodes=2 "$job"
qalter -l walltime=1 "$job"
exits 1 'Killed at its walltime of 00:00:01' berth wait "$job"

# At its walltime a job gets SIGTERM, and SIGKILL if it goes on.
job=$(submit "trap 'echo warned' TERM; while :; do sleep 0.02; done" -l walltime=1)
holds "$(output "$job" 2>/dev/null)" warned
same "$(field "$job" exit_status)" -11

cat >task <<'EOF'
#!/bin/sh
echo "$BERTH_NODE/$PBS_NODENUM/$PBS_VNODENUM/$PSM_SHAREDCONTEXTS_MAX$*"
EOF
chmod +x task
tasks() { output "$(submit "cd /; pbsdsh $*" -l nodes=n1:ppn=2+n2:ppn=1)" | sort | xargs -d '\n'; }
same "$(tasks ./task)" 'n1/0/0/2 n1/0/1/2 n2/1/2/1'
same "$(tasks -us ./task -v)" 'n1/0/0/2-v n2/1/2/1-v'
same "$(tasks -c 2 ./task), $(tasks -n 1 ./task), $(tasks -h n2 ./task)" 'n1/0/0/2 n1/0/1/2, n1/0/1/2, n2/1/2/1'
same "$(tasks -n 0 false)" 'pbsdsh: task 0 exit status 1'
holds "$(tasks -n 3 ./task 2>&1)" 'This job allows 0 to 2'
exits 1 'not a job' pbsdsh true
