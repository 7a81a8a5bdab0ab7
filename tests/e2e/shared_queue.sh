#!/usr/bin/env bash
# The queue that a machine's users share: whose jobs run as whom, who may do what, and the limits on each user.
# systemd.sh has its units and its cgroups.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/shared_queue.sh
source "$source_dir/tests/support/shared_queue.sh"
asks() { as "$1" /usr/bin/python3 "$prefix/raw_client.py" "$work/state/queue/queue.sock" "${@:2}"; }
refused() { exits 159 "only the queue's managers may $1" "${@:2}"; }

# The setup.
stand_in "$work/sys"
echo 'n[1-2] np=2' >nodes
holds "$(berth setup local "${site_options[@]}")" 'create /etc/systemd/system/berth-queue.service'
[[ ! -e /etc/berth ]]
chmod o+w "$prefix/bin"
fails "others can change $prefix/bin" berth setup local --apply
chmod o-w "$prefix/bin"
fails "others can change $work/homes/ann" berth setup local --state homes/ann/state --apply
berth setup local "${site_options[@]}" --nodes nodes --apply >/dev/null
same "$(berth setup local)" 'There is nothing to change.'
holds "$(</etc/berth/maui.cfg)" 'and 4 adapter contexts'
holds "$(berth doctor --config /etc/berth/maui.cfg)" '0 irrelevant, 0 unsupported, 0 overridden'
exits 2 'the shared queue is not running' submits ann true
echo 'ADMIN1 cat' >>/etc/berth/maui.cfg
echo 'bob hard nofile 321' >>/etc/security/limits.conf
keep_queue_up
same "$(ps -o user:20= -p "$(pgrep -f 'queue shared-server')")" berth-queue

# A job has its owner's ids, groups and limits, and nothing of the server's.
ids='awk "/^(Uid|Gid|CapEff):/ { print \$2, \$3, \$4, \$5 }" /proc/self/status; id -Gn'
same "$(runs bob "$ids; ulimit -Hn")" '61002 61002 61002 61002 61002 61002 61002 61002 0000000000000000 bob lab 321'
same "$(runs ann 'id -gn; stat -c "%U %a" $TMPDIR; ls /proc/self/fd' -W group_list=lab)" 'lab ann 700 0 1 2 3'
eventually is_empty scratch
same "$(runs ann "LD_LIBRARY_PATH=$prefix/lib mpirun $prefix/identify | cut -d' ' -f2- | sort" -V -l nodes=n1+n2)" \
  'berth n1 0 1 berth n2 0 1'
same "$(runs ann 'berth wait "$(echo "id -un" | qsub -o inner)" && cat inner')" ann
holds "$(as bob qsub -I -x 'echo "=$(id -un)="' </dev/null)" =bob=
exits 2 "runs no jobs of root's" qsub <<<true

# Paths are opened with the owner's rights alone: neither root's nor the server's.
echo mine >homes/ann/notes
cp homes/ann/notes state/queue/notes
chown ann homes/ann/notes && chown berth-queue state/queue/notes
chmod 711 homes/ann
as bob mkfifo unread
for target in "$work"/{homes/ann,state/queue}/notes /proc/self/fd/4 unread; do
  job=$(submits bob 'echo overwritten' -h -o link)
  as bob ln -sf "$target" link
  as bob qrls "$job"
  fails 'could not start' berth wait "$job"
  as bob rm link
done
same "$(cat homes/ann/notes state/queue/notes | xargs)" 'mine mine'

# Scripts and variables are their owner's alone, and the owner cannot touch the shepherd.
running=$(submits ann $'# top-secret\nsleep 600' -v KEY=top-secret -l walltime=600)
eventually has_state "$running" R
spool=$work/state/queue/spool/${running%%.*}
holds "$(as ann cat "$spool/script")" top-secret
for file in "$spool/script" "$work/state/queue/queue.db"; do exits 1 'Permission denied' as bob cat "$file"; done
exits 1 '' as ann chmod u+w "$spool/script"
[[ $(as bob qstat -f "$running"; asks bob ask explain "[\"$running\"]") != *top-secret* ]]
exits 1 'not permitted' as ann kill -STOP "$(pgrep -nx berth-shepherd)"

# Users change only their own jobs.
waiting=$(submits ann true -h -W depend=on:1)
own=$(submits bob true -h)
for command in qdel qhold qrls 'qalter -N mine' 'qmove batch' "qorder $own"; do
  # shellcheck disable=SC2086 # It may be several words.
  refused "change $waiting, which is ann's job" as bob $command "$waiting"
done
for command in qsig qrerun; do refused "change $running" as bob $command "$running"; done
refused "change $waiting" submits bob true -W "depend=beforeok:$waiting"
as bob qdel all
same "$(states "$running")$(states "$waiting")$(states "$own")" RHC

# Everyone may look.
for command in showq showbf showres showconfig showstats 'diagnose -p' 'diagnose -f' 'pbsnodes -a' 'qstat -Q' 'berth top' \
  'berth policy' {checkjob,showstart,tracejob,'berth why'}" $running"; do
  # shellcheck disable=SC2086 # It may be several words.
  as bob $command >/dev/null
done

# They cannot get ahead.
refused "raise a job's priority" submits ann true -p 1
as ann qalter -p -5 "$waiting"
refused "raise a job's priority" as ann qalter -p -4 "$waiting"
refused lengthen as ann qalter -l walltime=601 "$running"
as ann qalter -l walltime=599 "$running"
refused 'give a job more than 60 seconds' as ann qdel -W 61 "$running"
as cat qhold -h s "$waiting"
refused 'set or release' as ann qrls -h s "$waiting"
refused 'set or release' as ann qalter -h n "$waiting"
as ann qsig -s suspend "$running" && as ann qsig -s resume "$running"
as cat qsig -s suspend "$running"
refused 'suspend or resume' as ann qsig -s resume "$running"
as cat qsig -s resume "$running"
for command in "qrun $waiting" "setspri 10 $waiting" 'pbsnodes -o n1' 'setres -d 60 ALL' 'berth policy exactnode' 'berth reload' \
  'qstop batch'; do
  # shellcheck disable=SC2086 # It is several words.
  holds "$(as ann $command 2>&1 || echo ' and failed')" $'Those are root, and the users in maui.cfg\'s ADMIN1.\n and failed'
done
fails 'does not stop the shared one' berth down

# The server itself checks, whatever the client says or leaves out.
spec() { echo "[{\"script\": \"#!/bin/sh\", \"directory\": \"/\", \"owner\": \"ann\", \"attributes\": {\"holds\": \"u\", $1}}]"; }
holds "$(asks cat ask submit "$(spec '"group": "lab"')")" 'cat is not in the group "lab"'
holds "$(asks ann ask alter "[{\"id\": \"$waiting\"}, {\"group\": \"root\"}]")" 'ann is not in the group "root"'
holds "$(asks bob ask submit "$(spec '"name": "\u001b[2J"')")" 'has a control character'
holds "$(asks bob ask submit "$(spec '"name": "forged", "owner": "ann"')")" result
same "$(qstat --json | jq -r '.[] | select(.name == "forged") | .owner')" bob
for verb in stop reset configure; do holds "$(asks cat ask $verb '[{}]')" 'only root starts and stops'; done

# Managers may do the rest.
as cat qalter -p 100 "$waiting"
as cat qalter -l walltime=700 "$running"
as cat berth reload >/dev/null
fails 'an undo would end the jobs that are running' berth setup local --undo --apply
qdel all
eventually has_state "$running" C

# The limits refuse one user, while the others go on.
exits 2 'at most 10000 members' submits ann true -t 1-10001
exits 2 "past the queue's limit of 4 MiB" submits ann "#$(printf '%5000000s' x)"
holds "$(asks bob ask jobs '[{"members": true}]')" 'list many jobs in one request'
same "$(asks bob flood)" dropped
asks bob hold 128 >held &
eventually test -s held
exits 2 'you have 128 connections' as bob qstat
same "$(runs ann 'echo served')" served
kill "$(pgrep -u bob -f 'raw_client.py .* hold')"

# A job that blocks its shepherd, with a full pipe for its output, still ends at its walltime.
as ann mkfifo full
exec 3<>homes/ann/full
job=$(submits ann yes -o full -l walltime=1)
fails 'The job was lost' berth wait "$job"
exec 3<&-
has_no_process() { ! pgrep -u ann -x yes >/dev/null; }
eventually has_no_process
eventually is_empty scratch

# Fair share: ann's jobs were first in line, and yet the three users take turns.
pbsnodes -o n2
qstop batch
jobs=()
for user in ann bob cat; do jobs+=("$(submits $user "echo $user >>$work/scratch/order; sleep 1" -t 1-3 -l nodes=1:ppn=2)"); done
install -m 666 /dev/null scratch/order
qstart batch
berth wait "${jobs[@]}"
same "$(head -n 2 scratch/order | sort | xargs)" 'bob cat'
same "$(tail -n 1 scratch/order)" ann

# Everyone can read the history, which an undo keeps.
holds "$(as bob berth usage)" cat
holds "$(berth setup local --undo --apply)" 'Its history stays'
[[ ! -e /etc/berth/site.conf && ! -e /etc/systemd/system/berth-queue.service && -e /etc/berth/maui.cfg ]]
holds "$(setpriv --reuid berth-queue env BERTH_HOME="$work/state/queue" berth usage)" cat
