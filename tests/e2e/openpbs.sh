#!/usr/bin/env bash
# berth on an OpenPBS of four nodes, which is the one in BERTH_TEST_OPENPBS_PREFIX.
# shellcheck disable=SC2016 # The jobs expand them.
if [[ -z ${BERTH_TEST_OPENPBS_PREFIX-} ]]; then echo 'skipped: this needs BERTH_TEST_OPENPBS_PREFIX' && exit 77; fi
own_network=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/cluster.sh
source "$source_dir/tests/support/cluster.sh"
start_cluster
# shellcheck source=tests/support/openpbs.sh
source "$source_dir/tests/support/openpbs.sh"
start_openpbs
sched_config=$openpbs_home/sched_priv/sched_config
reread_config() { pkill -HUP -x pbs_sched; }

# The site has a hook of its own.
qmgr_does 'create hook site event=execjob_launch'
qmgr_does 'import hook site application/x-python default -' <<<'import pbs; pbs.event().env["SITE_HOOK"] = "ran"'

before=$(<"$sched_config")
plan=$(berth setup openpbs "${site_options[@]}")
holds "$plan" "qmgr -c 'create resource contexts type=float,flag=nh'"
same "$(<"$sched_config")" "$before"
[[ ! -e /etc/berth ]]
berth setup openpbs "${site_options[@]}" --apply >/dev/null
same "$(berth setup openpbs)" 'There is nothing to change.'
for node in n2 n3 n4; do on $node mkdir -p "$disk/state"; done
qmgr_does 'set hook berth freq=5'
reread_config

# A job in this queue starts only by qrun.
qmgr_does 'create queue stopped queue_type=execution,enabled=true'
start_now() {
  if says "$1" state H; then "$openpbs/bin/qmove" stopped "$1" && "$openpbs/bin/qrls" "$1"; fi
  eventually says "$1" state Q
  "$openpbs/bin/qrun" "$1" 2>/dev/null || true
}
is_in_service() { [[ $("$openpbs/bin/pbsnodes" -F json "$1" | jq -r '.nodes[].state') == free ]]; }
# shellcheck source=tests/support/cluster_cases.sh
source "$source_dir/tests/support/cluster_cases.sh"

own_qsub() { as_ann "$openpbs/bin/qsub" -j oe "${@:2}" <<<"$1"; }
resource_of() { "$openpbs/bin/qstat" -xf -F json "$1" | jq -r ".Jobs[].Resource_List.$2"; }

# OpenPBS's own qsub follows the policy too. The site's hook still runs, and variables pass berth's unharmed.
berth policy pack >/dev/null
job=$(ODD='a,b c' own_qsub 'echo $(uniq -c <$PBS_NODEFILE) $SITE_HOOK $ODD' -v ODD -l nodes=2:ppn=4,mem=1gb)
same "$(output_of "$job")" '8 n1 ran a,b c'
same "$(resource_of "$job" select) $(resource_of "$job" place)" '2:ncpus=4:mpiprocs=4:mem=524288kb:contexts=1 free'
berth policy exactnode >/dev/null

# A job is refused if OpenPBS would damage its variables. What OpenPBS says to a job that writes its own files is kept.
ODD=$'caf\xe9' exits 32 'is not UTF-8' own_qsub true -v ODD
ODD='a\,b' exits 32 'the variable ODD has a backslash' own_qsub true -v ODD
job=$(ann_submits 'sleep 600' -t 1-2 -l walltime=1)
exits 1 walltime as_ann berth wait "$job"
eventually grep -qs 'job killed: walltime' "$HOME/${job/[]/[2]}.OU"

# mpirun follows mpiprocs and ompthreads. Under nodes=, no rank is told to start a thread for each of the chunk's cores.
threads='mpirun sh -c "echo \$(hostname):\${OMP_NUM_THREADS-1}"'
same "$(ann_runs "$threads" -l select=2:ncpus=8:mpiprocs=2:ompthreads=4 -l place=scatter)" 'n1:4 n1:4 n2:4 n2:4'
[[ $(ann_runs "$threads" -l nodes=2:ppn=3) != *:3* ]]

# Cores are free, but no contexts. So the scheduler holds the job back, and no node has to refuse it.
small=()
for _ in 1 2 3 4; do small+=("$(ann_holds true -l nodes=n1+n2)"); done
job=$(ann_submits true -l nodes=n1+n2)
eventually says "$job" rule resources
holds "$(as_ann berth top | xargs)" 'n1 cores ABCD.... contexts ABCD'
finish_jobs "${small[@]}"
as_ann berth wait "$job"
same "$("$openpbs/bin/qstat" -xf -F json "$job" | jq '.Jobs[].run_count')" 1

# What BLAH writes gives way to CERequirements. OpenPBS's own qsub refuses the marker, and so never runs a wrong request.
# shellcheck source=tests/support/blah.sh
source "$source_dir/tests/support/blah.sh"
grid_job=$(blah_script pbs "nodes='2'; ppn='4'; blah_opt_mpinodes=8" $'#PBS -l nodes=8\nuniq -c <$PBS_NODEFILE')
same "$(ann_runs "$grid_job")" '4 n1 4 n2'
exits 187 berth_cerequirements own_qsub "$grid_job"

# Arrays in both dialects, a failed job, and the accounts.
as_ann berth wait "$(ann_submits 'echo $PBS_ARRAYID' -t 2-3 -N torque)" "$(ann_submits 'echo $PBS_ARRAY_INDEX' -J 4-5 -N pro)"
same "$(cat "$HOME"/torque.o*-[23] "$HOME"/pro.o*.[45] | xargs)" '2 3 4 5'
exits 1 'exited with status 3' as_ann berth wait "$(ann_submits 'exit 3')"
exits 2 'qos= is not supported on OpenPBS' ann_submits true -n -l qos=high
holds "$(berth usage)" ann

# A hung mom holds up neither the commands nor the jobs of other nodes.
mom=$(ip netns pids n3 | grep -xFf <(pgrep -x pbs_mom) | head -n 1)
kill -STOP "$mom"
same "$(ann_runs "$ranks" -l nodes=n1:ppn=4+n2:ppn=4)" 'berth n1 0 2 berth n2 0 2'
job=$(ann_submits "$ranks" -l nodes=n1:ppn=4+n3:ppn=4)
eventually says "$job" reason 'waiting for the moms'
holds "$(as_ann berth top)" n3
kill -CONT "$mom"
same "$(output_of "$job")" 'berth n1 0 2 berth n3 0 2'

berth serve --listen 8700 >/dev/null &
eventually curl --noproxy '*' -sfo status.json http://127.0.0.1:8700/v1/cluster
same "$(jq '.nodes | length' status.json)" 4

# An undo leaves the scheduler's config as it was, and a waiting job that asks for contexts still runs.
job=$(ann_submits 'echo ${BERTH_ENGINE-none}' -h -l nodes=2)
berth setup openpbs --undo --apply >/dev/null
reread_config
same "$(<"$sched_config")" "$before"
holds "$(berth setup openpbs --undo --apply)" "berth is out of this machine's manager."
as_ann qrls "$job"
same "$(output_of "$job")" none
