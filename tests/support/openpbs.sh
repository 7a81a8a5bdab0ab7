#!/usr/bin/env bash
# Sourced after start_cluster. It starts the OpenPBS in BERTH_TEST_OPENPBS_PREFIX: a server on n1, and a mom on each
# node. The server's database needs PostgreSQL, and the user postgres.
# shellcheck disable=SC2154 # lib.sh and cluster.sh set them.

openpbs=$real_openpbs
openpbs_home=$disk/pbs

qmgr_does() { "$openpbs/bin/qmgr" -c "$1"; }
server_answers() { "$openpbs/bin/qstat" -B &>/dev/null; }
nodes_are_up() { [[ -z $("$openpbs/bin/pbsnodes" -l) ]]; }

start_openpbs() {
  local node
  printf '%s\n' PBS_SERVER=n1 "PBS_EXEC=$openpbs" "PBS_HOME=$openpbs_home" PBS_START_SERVER=1 PBS_START_SCHED=1 \
    PBS_START_COMM=1 PBS_START_MOM=1 PBS_SCP=/bin/false >/etc/pbs.conf
  mkdir -m 1777 /run/postgresql
  TMPDIR=/run/postgresql "$openpbs/libexec/pbs_habitat" >habitat.log 2>&1 || fail "$(<habitat.log)"
  for node in "${nodes[@]}"; do
    cover "$node" /var/tmp
    on "$node" mkdir -p "$openpbs_home"/{aux,mom_logs,mom_priv/{jobs,hooks/tmp},checkpoint}
    on "$node" mkdir -pm 1777 "$openpbs_home"/{spool,undelivered}
    on "$node" tee "$openpbs_home/pbs_environment" <<<PATH=/usr/bin:/bin >/dev/null
    # shellcheck disable=SC2016 # OpenPBS's syntax.
    printf '%s\n' '$usecp *:/ /' '$clienthost n1' | on "$node" tee "$openpbs_home/mom_priv/config" >/dev/null
  done
  for daemon in pbs_comm pbs_sched pbs_server; do "$openpbs/sbin/$daemon" >>habitat.log 2>&1; done
  eventually server_answers
  for node in "${nodes[@]}"; do
    "$openpbs/bin/pbsnodes" "$node" &>/dev/null || qmgr_does "create node $node"
    qmgr_does "set node $node resources_available.ncpus = ${cores[$node]}"
    on "$node" "$openpbs/sbin/pbs_mom"
  done
  eventually nodes_are_up
}
