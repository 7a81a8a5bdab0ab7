#!/usr/bin/env bash
# berth usage and its like, on the embedded queue's jobs and on Torque's logs.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

up_with 'n[1-2] np=4 gpus=2'
same "$(berth usage --json)" '[]'
first=$(submit 'sleep 2' -l nodes=2:ppn=2:gpus=1,mem=1gb -A 'a b;c=d' -N odd)
berth wait "$first" "$(submit true -l select=1:ncpus=1:ngpus=2 -t 1-2)"
qdel "$(submit true -h)"
same "$(berth usage --by account --json | jq -c 'map([.account, .jobs])')" '[["a_b_c=d",1],[null,2]]'
seconds=$(($(field "$first" ended) - $(field "$first" started)))
same "$(berth usage --by account --json | jq -c '.[0] | [.core_hours, .gpu_hours] | map(. * 3600 | round)')" "[$((4 * seconds)),$((2 * seconds))]"
same "$(berth usage --json --to 2020-01-01) $(showstats --json | jq .jobs) $(showq -c --json | jq length)" '[] 3 3'
same "$(tracejob --json "$first" | jq -j '.[].type') $(tracejob --json 3 | jq -j '.[].type')" 'QSE QD'
exits 2 'Give a date like' berth usage --from 2026-02-30
berth usage --records >records
holds "$(<records)" ";E;$first;user=$(id -un) group=$(id -gn) account=a_b_c=d jobname=odd queue=batch ctime="
holds "$(<records)" 'exec_host=n1/0-1+n2/0-1 exec_gpus=n1-gpu/0+n2-gpu/0 Resource_List.nodes=2:ppn=2:gpus=1'

# The simulator takes the records with their GPUs.
echo 'n[1-2] np=4 gpus=1' >one-gpu
same "$(berth simulate records --nodes one-gpu --json | jq -c '[.jobs, .never_ran]')" '[1,2]'

# A run that ends in a requeue is charged, also after a restart, and the job counts once.
printf '%s\n' 'FSPOLICY DEDICATEDPS' 'FSACCOUNTWEIGHT 1' 'ACCOUNTCFG[DEFAULT] FSTARGET=50' >maui.cfg
berth down
berth up --config maui.cfg >/dev/null
rerun=$(submit '[ -e has-run ] || { sleep 2; touch has-run; sleep 600; }' -A rerun -l nodes=2:ppn=4)
eventually test -e has-run
qrerun "$rerun"
berth wait "$rerun"
same "$(tracejob --json "$rerun" | jq -j '.[].type') $(showq -c --json | jq length)" 'QSRSE 4'
same "$(berth usage --by account --json | jq -c '.[] | select(.account == "rerun") | [.jobs, .core_hours * 3600 > 15]')" '[1,true]'
has_most_use() { [[ $(diagnose -f --json | jq '.[] | select(.name == "rerun").percent > 50') == true ]]; }
has_most_use
berth down
berth up >/dev/null
has_most_use

# Old jobs move to the logs and still count. One that a waiting job depends on stays, and so does the newest.
needed=$(submit true)
berth wait "$needed"
dependent=$(submit true -h -W "depend=afterok:$needed")
berth down
sqlite3 "$BERTH_HOME/queue.db" 'UPDATE jobs SET ended = ended - 100 * 86400'
count_stored() { sqlite3 "$BERTH_HOME/queue.db" 'SELECT count(*) FROM jobs'; }
before=$(berth usage --by account --json)
berth up >/dev/null
has_moved() { (($(count_stored) <= 5)); }
eventually has_moved
same "$(berth usage --by account --json)" "$before"
exits 153 'Unknown Job Id' qstat "$first"
same "$(tracejob --json "$first" | jq -j '.[].type')" QSE
qrls "$dependent"
berth wait "$dependent"

# Torque's own lines, of which the second has a forged user, and the last two are damaged or packed.
mkdir -p torque/server_priv/accounting
printf 'engine = torque\ntorque_home = %s/torque\n' "$work" >site.conf
cat >torque/server_priv/accounting/20261130 <<'END'
11/30/2026 09:00:00;Q;7.head;queue=batch
11/30/2026 11:00:00;E;7.head;user=ann group=lab jobname=a queue=batch ctime=1000 qtime=1000 etime=1400 start=2000 owner=ann@head exec_host=n1/0-3,7+n2/0+n2/1+n2/2 Resource_List.ncpus=1 Resource_List.nodes=2:ppn=4:gpus=1 Resource_List.pmem=1gb Resource_List.ddisk=1gb end=9200 Exit_status=0 resources_used.cput=08:00:00 resources_used.mem=2097152kb resources_used.walltime=02:00:00
11/30/2026 12:00:00;E;8[1].head;user=bob group=lab account=x user=ann queue=long ctime=1000 qtime=1000 etime=1000 start=1000 exec_host=n1/0 end=4600 Exit_status=1 resources_used.cput=3600
END
export BERTH_SITE=$work/site.conf
same "$(berth usage --json --from 2026-11-30 --to 2026-11-30 | jq -c 'map([.user, .core_hours, .gpu_hours, .mean_wait_s, .cpu_efficiency, .memory_efficiency])')" \
  '[["ann",16,4,600,0.5,0.25],["bob",1,0,0,1,null]]'
same "$(berth usage --records)" "$(grep ';E;' torque/server_priv/accounting/20261130)"
same "$(berth usage --by group | awk '$1 == "lab" { print $2, $3 }')" '2 17.00'

# Torque's R record has no figures. The run's S record has them, and may be days older. Job 10 had ended before its qrerun.
echo '11/20/2026 10:00:00;S;9.head;user=cy jobname=a resources_used.walltime=0 qtime=1 etime=1 start=1795168800 exec_host=n1/0-1' \
  >torque/server_priv/accounting/20261120
cat >torque/server_priv/accounting/20261125 <<'END'
11/25/2026 10:00:00;R;9.head;
11/25/2026 11:00:00;S;9.head;user=cy qtime=1 etime=1 start=1795604400 exec_host=n1/0-1
11/25/2026 12:00:00;R;9.head;
11/25/2026 12:00:00;S;10.head;user=cy qtime=1 etime=1 start=1795608000 exec_host=n1/0
11/25/2026 13:00:00;E;10.head;user=cy qtime=1 etime=1 start=1795608000 exec_host=n1/0 end=1795611600
11/25/2026 14:00:00;R;10.head;
END
same "$(TZ=UTC berth usage --json --from 2026-11-25 --to 2026-11-25 | jq -c 'map([.jobs, .core_hours])')" '[[1,243]]'

echo '12/01/2026 09:00' >torque/server_priv/accounting/20261201
touch torque/server_priv/accounting/20261202.gz
exits 1 '20261201:1: this is not an accounting record' berth usage
exits 1 '20261202.gz is left out' berth usage --from 2026-12-02
export BERTH_SITE=/dev/null
