#!/usr/bin/env bash
# Runs the guide that sets up a shared queue, with an /etc and a /var/lib of its own.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/guides.sh
source "$source_dir/tests/support/guides.sh"
# shellcheck source=tests/support/shared_queue.sh
source "$source_dir/tests/support/shared_queue.sh"

mount -t tmpfs -o mode=755 none /var/lib
mkdir state
# There is no systemd here, so the test starts the queue in its place.
sudo() {
  if [[ $1 == -iu ]]; then as "${@:2}"; else "$@"; fi || return
  if [[ $* == *--apply ]]; then keep_queue_up; fi
}

guide=$source_dir/docs/guides/shared-server.md
eval "$(blocks "$guide" sh)" >shown
shows_its_text "$guide" "$(<shown)"
same "$(berth usage --json | jq -c 'map([.user, .jobs]) | sort')" '[["ann",2],["bob",1]]'
