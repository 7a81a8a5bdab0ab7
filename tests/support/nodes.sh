#!/usr/bin/env bash
# Sourced, as root, in namespaces, a directory and a /run of the caller's own. It makes machines of namespaces.

# start_nodes COUNT: this becomes n1, at 192.0.2.1. Each of n2, n3... has its own network, host name, /dev/shm and sshd.
start_nodes() {
  local number
  mount -t sysfs none /sys
  mkdir /run/sshd
  hostname n1
  ip link set lo up
  ip link add switch type bridge
  ip link set switch up
  ip link add to-n1 type veth peer name eth0
  ip link set to-n1 master switch up
  ip address add 192.0.2.1/24 dev eth0
  ip link set eth0 up

  mkdir etc
  { echo '127.0.0.1 localhost' && for number in {1..99}; do echo "192.0.2.$number n$number"; done; } >etc/hosts
  ssh-keygen -q -t ed25519 -N '' -f etc/key
  printf '%s\n' "HostKey $PWD/etc/key" "AuthorizedKeysFile $PWD/etc/key.pub" 'StrictModes no' 'PidFile none' \
    'PermitUserRC no' 'KexAlgorithms curve25519-sha256' "SetEnv HOME=$PWD/etc" >etc/sshd_config
  printf '%s\n' "IdentityFile $PWD/etc/key" "UserKnownHostsFile $PWD/etc/known_hosts" >etc/ssh_config
  echo "* $(<etc/key.pub)" >etc/known_hosts
  mount --bind etc/hosts /etc/hosts
  mount --bind etc/ssh_config /etc/ssh/ssh_config

  for ((number = 2; number <= $1; number++)); do
    ip netns add "n$number"
    ip link add "to-n$number" type veth peer name eth0 netns "n$number"
    ip link set "to-n$number" master switch up
    ip -n "n$number" address add "192.0.2.$number/24" dev eth0
    ip -n "n$number" link set eth0 up
    ip -n "n$number" link set lo up
    ip netns exec "n$number" unshare --uts sh -c \
      "hostname n$number && mount -t tmpfs none /dev/shm && exec /usr/sbin/sshd -f '$PWD/etc/sshd_config'"
    ssh -n -o ConnectionAttempts=30 "n$number" true
  done
}

# on NODE COMMAND...: runs it there, with this environment and directory.
on() { nsenter --target "$(process_on "$1")" --net --uts --mount --wd="$PWD" "${@:2}"; }
process_on() { if [[ $1 == n1 ]]; then echo $$; else ip netns pids "$1" | sort -n | head -n 1; fi; }
