#!/usr/bin/env bash
# Kills the shared queue's server or its starter 200 times while three users submit jobs. Each job that got an id
# must run once, as its owner. The limit on waiting jobs is here too, since it takes minutes under the sanitizers.
# shellcheck disable=SC2016 # The jobs expand them.
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/shared_queue.sh
source "$source_dir/tests/support/shared_queue.sh"

echo 'n1 np=8' >nodes
berth setup local "${site_options[@]}" --nodes nodes --apply >/dev/null
keep_queue_up
install -m 666 /dev/null ran
submitters=()
for user in ann bob cat; do
  until [[ -e stop ]]; do
    if job=$(submits $user "echo \$PBS_JOBID \$(id -un) >>$work/ran; sleep 0.05" -o /dev/null 2>/dev/null); then echo "$job $user"; fi
    sleep 0.03
  done >"accepted.$user" &
  submitters+=($!)
done

RANDOM=22
for ((kills = 0; kills < 200; kills++)); do
  eventually queue_answers
  sleep "0.0$((RANDOM % 6))$((RANDOM % 10))"
  server=$(pgrep -nf 'queue shared-server')
  victim=$server
  if ((kills % 2)); then victim=$(($(ps -o ppid= -p "$server"))); fi
  kill -KILL "$victim"
  eventually gone "$server"
done
touch stop
wait "${submitters[@]}"

eventually queue_answers
all_have_ended() { [[ $(states) != *[^C]* ]]; }
eventually all_have_ended
same "$(qstat --json | jq -c 'map(.exit_status) | unique')" '[0]'
same "$(sort ran | uniq -d)" ''
same "$(comm -23 <(sort accepted.*) <(sort ran))" ''
(($(cat accepted.* | wc -l) > 100)) || fail 'too few jobs were accepted'
eventually is_empty scratch
echo "$(wc -l <ran) jobs ran"

# A user who has filled their part of the queue is refused, and the others are not.
submits bob true -h -t 1-10000 >/dev/null
exits 2 'the limit of 10000 waiting jobs for each user' submits bob true
same "$(runs ann 'echo served')" served
