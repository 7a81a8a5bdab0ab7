#!/usr/bin/env bash
# Sourced after start_cluster. It has torque.sh's functions, for the stand-in in tests/torque.
# shellcheck disable=SC2154 # lib.sh and cluster.sh set them.

torque=$work/torque
torque_home=$disk/torque

configure_torque() {
  local name node
  mkdir -p "$torque"/{bin,lib}
  cp "$source_dir/tests/torque/stand_in_commands.py" "$torque/bin"
  # There it finds the installed plugin.
  mkdir "$prefix/tests" && cp "$build/tests/plugin_host" "$prefix/tests"
  cp "$build/tests/libtorque.so.2" "$torque/lib"
  for name in qsub qstat qdel qrls qrun qsig qmgr pbsnodes pbsdsh momctl; do ln -s stand_in_commands.py "$torque/bin/$name"; done
  for node in "${nodes[@]}"; do
    on "$node" mkdir -p "$torque_home"/{aux,spool,mom_priv/jobs}
    on "$node" tee "$torque_home/mom_priv/config" <<<'# empty' >/dev/null
  done
  mkdir "$torque_home/server_priv"
}

start_server() { "$torque/bin/qmgr" -c start; }
stop_server() { "$torque/bin/qmgr" -c stop; }
server_process() { echo "$stand_in_server"; }

start_torque() {
  local node moms=()
  for node in "${nodes[@]}"; do moms+=("$node:${cores[$node]}:$(process_on "$node")"); done
  /usr/bin/python3 -B "$source_dir/tests/torque/stand_in_server.py" "$torque/socket" "$torque_home" \
    "$prefix/tests/plugin_host" "${moms[@]}" &
  stand_in_server=$!
  eventually test -S "$torque/socket"
}
