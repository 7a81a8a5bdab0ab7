#!/usr/bin/env bash
# Steering, preemption and accounting under `berth sched`: on the Torque in BERTH_TEST_TORQUE_PREFIX, or else a stand-in.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"
start_cluster
# shellcheck source=tests/support/torque.sh
source "$source_dir/tests/support/torque$([[ -n $real_torque ]] || echo _stand_in).sh"
configure_torque
for node in "${nodes[@]}"; do
  on "$node" berth setup torque "${site_options[@]}" --prefix "$torque" --torque-home "$torque_home" --apply >/dev/null
done
start_torque
for queue in high low; do
  for setting in "create queue $queue queue_type = execution" "set queue $queue "{started,enabled}' = true'; do
    qmgr -c "$setting"
  done
done

configure() {
  printf '%s\n' 'CLASSWEIGHT 1' 'CLASSCFG[high] PRIORITY=100000 FLAGS=PREEMPTOR' 'CLASSCFG[low] FLAGS=PREEMPTEE' \
    'FSPOLICY DEDICATEDPS' 'FSACCOUNTWEIGHT 10' 'ACCOUNTCFG[DEFAULT] FSTARGET=50' 'CLIENTCFG[bank] KEY=secret' "$@" >maui.cfg.new
  # Only the scheduler can read it, so what a user's command knows has come from the scheduler.
  chmod 600 maui.cfg.new && mv maui.cfg{.new,}
}
scheduler_answers() { as_ann diagnose -f &>/dev/null && [[ -z $(as_ann diagnose -f 2>&1 >/dev/null) ]]; }
start_scheduler() {
  berth sched --interval 1 2>>sched.log &
  scheduler=$!
  eventually scheduler_answers
}
stop_scheduler() {
  kill -KILL "$scheduler"
  wait "$scheduler" 2>/dev/null || true
}
is_in() { [[ $(about "$2" state) == "$1" ]]; }
used_by() { diagnose -f --json | jq "map(select(.name == \"$1\"))[0].usage_s | add | round"; }
idle_order() { on n3 setpriv --reuid ann --regid ann --init-groups showq -i --json | jq -r '.idle | map(.id) | join(" ")'; }

configure 'CLASSCFG[gpu] REQUIREDUSERLIST=bob'
exits 2 'restricts access' berth sched
configure
start_scheduler
[[ $(as_ann showconfig) == *FSPOLICY* && $(as_ann showconfig) != *secret* ]]

# Every host shows the scheduler's own order, in which the account that has used more comes last.
ann_runs 'sleep 1' -A heavy -l nodes=n4:ppn=16 >/dev/null
blocker=$(ann_holds true -l nodes=n1:ppn=8,walltime=1:00:00)
heavy=$(ann_submits true -A heavy -l nodes=n1:ppn=8,walltime=1:00:00)
light=$(ann_submits true -A light -l nodes=n1:ppn=8,walltime=1:00:00)
is_ordered() { [[ $(idle_order) == "$*" ]]; }
eventually is_ordered "$light" "$heavy"
eventually says "$light" reason 'The room is reserved for it.'
(($(about "$light" expected_start) < $(about "$heavy" expected_start))) || fail 'the forecast contradicts the order'

# Only a manager may steer, and only on the scheduler's host.
exits 1 "ann is not one of this site's managers" as_ann setspri 1 "$heavy"
exits 1 "ann is not one of this site's managers" as_ann setres ALL
exits 1 'does not run on this machine' on n2 setres ALL
setspri 7 "$heavy" >/dev/null
holds "$(setres -n upkeep -s +2:00:00 -d 1:00:00 n2)" "reservation 'upkeep.0' created on 1 node"
long=$(ann_submits true -l nodes=n2,walltime=2:30:00)
same "$(ann_runs 'echo fits' -l nodes=n2,walltime=1:00:00) $(about "$long" rule)" 'fits reservation'

# All of that survives a crash, and a job that ends meanwhile is charged.
missed=$(ann_holds true -A missed -l nodes=n4:ppn=10,walltime=1:00:00)
is_noted() { [[ $(sqlite3 "$disk/state/usage.db" "SELECT count(*) FROM running WHERE account = 'missed'") == 1 ]]; }
eventually is_noted
stop_scheduler
exits 0 'does not answer' showq
sleep 2
finish_jobs "$missed"
sleep 2
configure 'ADMIN1 root ann'
start_scheduler
same "$(used_by missed)" "$((10 * ($(about "$missed" ended) - $(about "$missed" started))))"
is_ordered "$heavy" "$light" "$long"
same "$(as_ann showres --json | jq -r '.[].name') $(about "$long" rule)" 'upkeep.0 reservation'
as_ann releaseres upkeep.0 >/dev/null
as_ann berth wait "$long"
finish_jobs "$blocker"
as_ann berth wait "$heavy" "$light"
grep 'Started job' sched.log | tail -n 2 | head -n 1 | grep -qF "$heavy"

configure 'USERCFG[ann] MAXJOB=1'
blocker=$(ann_holds true)
limited=$(ann_submits hostname)
eventually says "$limited" rule limit
runjob -n n3 "$limited" >/dev/null
same "$(output_of "$limited")" n3
finish_jobs "$blocker"

# Each kind of preemption. The preemptor gets a grant of its own.
has_config() { [[ $(showconfig) == *"$1"* ]]; }
for policy in REQUEUE SUSPEND CANCEL; do
  configure "PREEMPTPOLICY $policy"
  eventually has_config "$policy"
  victim=$(ann_holds 'echo $TMPDIR; echo ran >>$PBS_JOBID.runs' -q low -l nodes=n2:ppn=8,walltime=1:00:00)
  urgent=$(ann_holds 'echo $TMPDIR' -q high -l nodes=n2:ppn=8,walltime=10:00)
  holds "$(<"$HOME/$urgent.said")" "$disk/scratch/berth."
  case $policy in
    REQUEUE)
      is_in Q "$victim"
      finish_jobs "$urgent" "$victim"
      has_lines 2 "$HOME/$victim.runs"
      ;;
    SUSPEND)
      is_in S "$victim"
      on n2 test -d "$(<"$HOME/$victim.said")"
      stop_scheduler && start_scheduler
      finish_jobs "$urgent" "$victim"
      has_lines 1 "$HOME/$victim.runs"
      ;;
    CANCEL)
      is_in C "$victim"
      finish_jobs "$urgent"
      ;;
  esac
  grep -qF "to make room for job ${urgent%%.*}." sched.log
done

# The report agrees with the server's own log, in which a requeued run lasts from its S line to its R line.
expected=$(cat "$torque_home"/server_priv/accounting/* | awk -F';' '
  $2 == "S" { match($0, / start=[0-9]+/); started[$3] = substr($0, RSTART + 7, RLENGTH - 7) }
  $2 == "R" { ("date +%s -d \"" $1 "\"") | getline requeued; seconds += 8 * (requeued - started[$3]) }
  $2 == "E" {
  match($0, /total_execution_slots=[0-9]+/); slots = substr($0, RSTART + 22, RLENGTH - 22)
  match($0, /resources_used.walltime=[0-9:]+/); split(substr($0, RSTART + 24, RLENGTH - 24), time, ":")
  ++jobs; seconds += slots * (time[1] * 3600 + time[2] * 60 + time[3]) } END { print jobs, seconds }')
same "$(berth usage --json | jq -r '.[0] | "\(.user) \(.jobs) \(.core_hours * 3600 | round)"')" "ann $expected"
