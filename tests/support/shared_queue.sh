#!/usr/bin/env bash
# Sourced after lib.sh, as root with mounts of its own. It installs berth, and adds the users ann, bob and cat.
# ann and bob are in the group lab.
# shellcheck disable=SC2154 # lib.sh sets them.

prefix=$work/berth
chmod 755 "$work"
mkdir "$prefix" homes etc-changes etc-work
mkdir -m 1777 scratch
cp -a "$build"/{bin,lib,share} "$build/tests/runtime/identify" "$source_dir/tests/queue/raw_client.py" "$prefix"
export PATH=$prefix/bin:$PATH
unset BERTH_SITE BERTH_HOME
mount -t overlay -o "lowerdir=/etc,upperdir=$work/etc-changes,workdir=$work/etc-work" none /etc
rm -rf /etc/berth
id=61000
for user in ann bob cat; do
  echo "$user:x:$((++id)):$id::$work/homes/$user:/bin/sh" >>/etc/passwd
  echo "$user:x:$id:" >>/etc/group
  install -d -m 700 -o $id -g $id "homes/$user"
done
echo 'lab:x:61010:ann,bob' >>/etc/group
# shellcheck disable=SC2034 # The tests use it.
site_options=(--state "$work/state" --scratch "$work/scratch" --sysfs "$work/sys")

# as USER COMMAND...
as() { (cd "$work/homes/$1" && exec setpriv --reuid "$1" --regid "$1" --init-groups env -u TMPDIR HOME="$PWD" "${@:2}"); }
# submits USER SCRIPT_TEXT QSUB_OPTION...: prints the id.
submits() { as "$1" qsub -j oe "${@:3}" <<<"$2"; }
runs() { output "$(submits "$@")" | xargs; }
has_state() { [[ $(states "$1") == "$2" ]]; }
queue_answers() { qstat -B &>/dev/null; }
is_empty() { [[ -z $(ls -A "$1") ]]; }
show_logs() { tail -n 20 "$work/state/queue.log"; }

# Without systemd, this loop starts the queue again whenever it ends.
keep_queue_up() {
  while :; do berth queue starter || true; done 2>>"$work/state/queue.log" &
  eventually queue_answers
}
