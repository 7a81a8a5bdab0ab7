#!/usr/bin/env bash
# Sourced after cluster.sh. It starts the Torque in BERTH_TEST_TORQUE_PREFIX: a server on n1, and a mom on each node.
# shellcheck disable=SC2154 # lib.sh and cluster.sh set them.

torque=$real_torque
torque_home=$("$torque/sbin/pbs_server" --about | awk '$1 == "Serverhome:" { print $2 }')

configure_torque() {
  local node
  for node in "${nodes[@]}"; do
    # trqauthd's socket is always in /tmp.
    cover "$node" /tmp
    on "$node" mount -t tmpfs -o mode=755 none "$torque_home"
    on "$node" mkdir -p "$torque_home"/{aux,mom_logs,mom_priv/jobs,server_logs,job_logs} \
      "$torque_home"/server_priv/{accounting,acl_groups,acl_hosts,acl_svr,acl_users,credentials,queues} \
      "$torque_home"/server_priv/{arrays,disallowed_types,hostlist,jobs}
    on "$node" mkdir -m 1777 "$torque_home"/{spool,undelivered,checkpoint}
    on "$node" tee "$torque_home/server_name" <<<n1 >/dev/null
    on "$node" tee "$torque_home/pbs_environment" <<<PATH=/usr/bin:/bin >/dev/null
    # shellcheck disable=SC2016 # Torque's syntax.
    printf '%s\n' '$usecp *:/ /' '$status_update_time 5' '$check_poll_time 2' |
      on "$node" tee "$torque_home/mom_priv/config" >/dev/null
  done
}

server_answers() { "$torque/bin/qstat" -B &>/dev/null; }
nodes_are_up() { [[ -z $("$torque/bin/pbsnodes" -l) ]]; }
start_server() {
  "$torque/sbin/pbs_server" "$@"
  eventually server_answers
}
# The test has process ids of its own.
server_process() { pgrep -ox pbs_server; }
stop_server() {
  local server
  server=$(server_process)
  kill -KILL "$server"
  eventually gone "$server"
}

start_torque() {
  local node setting
  for node in "${nodes[@]}"; do on "$node" "$torque/sbin/trqauthd" &>/dev/null; done
  start_server -f -t create
  for setting in 'set server scheduling = true' 'set server keep_completed = 300' 'set server query_other_jobs = true' \
    'set server resources_available.nodect = 1000' \
    'create queue batch queue_type = execution, started = true, enabled = true' 'set server default_queue = batch'; do
    "$torque/bin/qmgr" -c "$setting"
  done
  for node in "${nodes[@]}"; do "$torque/bin/qmgr" -c "create node $node np = ${cores[$node]}"; done
  for node in "${nodes[@]}"; do LD_LIBRARY_PATH=$prefix/lib on "$node" "$torque/sbin/pbs_mom"; done
  eventually nodes_are_up
}
