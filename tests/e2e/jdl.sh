#!/usr/bin/env bash
# Grid jobs: berth jdl, and the hook for BLAH.
# shellcheck disable=SC2016 # The jobs expand them, or must not.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/blah.sh
source "$source_dir/tests/support/blah.sh"

translate() { berth jdl - "${@:2}" <<<"$1"; }
same "$(translate 'CpuNumber = 24; HostNumber = 3')" nodes=3:ppn=8,nmatchpolicy=exactnode
same "$(translate 'CpuNumber = 24' --json | jq -c '[.nodes, .procs, .exact, .exclusive]')" '[null,24,false,false]'
same "$(translate 'WholeNodes = true; HostNumber = 2' --cores-per-node 8 --json | jq -c '[.nodes, .procs, .exact, .exclusive]')" \
  '["2:ppn=8",16,true,true]'
exits 2 'Add --cores-per-node' translate 'WholeNodes = true'
exits 1 'cannot honour other.GlueCEStateWaitingJobs < 10' translate 'CERequirements = "ppn == 2 && other.GlueCEStateWaitingJobs < 10"'
exits 0 'Did you mean CpuNumber?' translate 'CpuNumbers = 2'

# With a cluster, a whole node is of its usual size.
up_with 'small np=2' 'n[1-3] np=24' 'big np=32'
holds "$(translate 'WholeNodes = true')" nodes=1:ppn=24,
holds "$(translate 'WholeNodes = true; SMPGranularity = 30')" nodes=1:ppn=32,

# 24 ranks on three hosts, although one could hold them all.
run_jdl() { berth wait "$(berth jdl submit - <<<"$1")"; }
ranks_by_host() { cut -d' ' -f3 "$1" | sort | uniq -c | awk '{ print $1 }' | xargs; }
cp "$build/tests/runtime/identify" .
chmod -x identify
for policy in pack exactnode; do
  berth policy $policy >/dev/null
  run_jdl "JobType = \"MPICH\"; Executable = \"identify\"; InputSandbox = \"identify\"; StdOutput = \"$policy\";
    CERequirements = \"nodes == 3 && ppn == 8\""
  same "$(ranks_by_host $policy)" '8 8 8'
  for blah_shell in /bin/sh /bin/bash; do
    job=$(submit "$(blah_script pbs "nodes='3'; ppn='8'; blah_opt_mpinodes=24" $'#PBS -l nodes=24\ntrue')")
    berth wait "$job"
    same "$(hosts "$job")" 'n1=8 n2=8 n3=8'
  done
done

# Streams, sandboxes, prologue and epilogue. The file's text stays text.
mkdir 'in [1]' results
echo one >'in [1]/a.txt' && echo two >'in [1]/b.txt' && echo typed >input
printf '%s\n' '#!/bin/sh' 'printf "<%s>" "$@" "$A" "$status"; cat - *.txt; echo oops >&2; touch x.dat "y z.dat"; exit 3' >work.sh
cat >job.jdl <<EOF
[
  Executable = "work.sh";
  Arguments = "'a  b' \\"c\\" d\\\\\\&e \$(touch pwned); * \`id\`";
  Environment = {"A=x \$HOME 'y'", "status=mine"};
  StdInput = "input"; StdOutput = "std out"; StdError = "std.err";
  InputSandbox = {"work.sh", "file://$work/input", "in [1]/*.txt"};
  OutputSandbox = {"std out", "*.dat", "absent"};
  OutputSandboxBaseDestURI = "file://$work/results";
  Prologue = "/bin/cp"; PrologueArguments = "a.txt c.txt"; Epilogue = "touch"; EpilogueArguments = "late.dat";
  QueueName = "batch"; Requirements = other.GlueCEStateStatus == "Production";
]
EOF
job=$(berth jdl submit job.jdl)
exits 1 'exited with status 3' berth wait "$job"
same "$(<'results/std out')" "<a  b><c><d&e><\$(touch><pwned);><*><\`id\`><x \$HOME 'y'><mine>typed"$'\none\ntwo\none'
same "$(cd results && echo *) $(<results/std.err)" 'late.dat std out std.err x.dat y z.dat oops'
holds "$(<"job.jdl.e${job%%.*}")" 'the job made no absent for its OutputSandbox'
same "$(find . -name '.berth-job*')" ''

# Parametric jobs are arrays, whose members keep their outputs apart.
echo four >data4 && echo seven >data7
run_jdl 'JobType = "Parametric"; Parameters = 10; ParameterStart = 4; ParameterStep = 3; Executable = "/bin/cat";
  InputSandbox = "data_PARAM_"; Arguments = "data_PARAM_"; StdOutput = "got_PARAM_"; OutputSandboxBaseDestURI = "gsiftp://localhost"'
same "$(cat got*)" $'four\nseven'
run_jdl 'JobType = "Parametric"; Parameters = {alpha, "b $c"}; Executable = "printenv"; Arguments = "ParameterValue"; StdOutput = "value"'
same "$(cat value-0 value-1)" $'alpha\nb $c'

refuses() { exits "$1" "$2" berth jdl submit - <<<"Executable = \"true\"; $3"; }
refuses 2 'a DAG is not supported' 'Type = "dag"'
refuses 2 'a collection is not supported' 'Type = "Collection"'
refuses 2 'STDIN:1:38: the remote sandbox URL "gsiftp://se/a" is not supported' 'InputSandbox = {"gsiftp://se/a"}'
refuses 2 'the remote sandbox URL "https://se/"' 'OutputSandbox = "a"; OutputSandboxBaseDestURI = "https://se/"'
refuses 2 'there is no file "data5"' 'JobType = "Parametric"; Parameters = 6; ParameterStart = 4; InputSandbox = "data_PARAM_"'
refuses 2 'would have one name' 'InputSandbox = {"input", "in [1]/../input"}'
refuses 2 'could not write its output' 'StdOutput = "a"; OutputSandboxBaseDestURI = "absent"'
refuses 2 'OutputData is not supported' 'OutputData = {[OutputFile = "a"]}'
refuses 2 'Unknown queue "none"' 'QueueName = "none"'
refuses 2 'StdOutput would overwrite' 'InputSandbox = "input"; StdInput = "input"; StdOutput = "input"'
echo 'Executable = "true"; StdError = "self.jdl";' >self.jdl
exits 2 'StdError would overwrite' berth jdl submit self.jdl
job=$(berth jdl submit - 2>notice <<<'Executable = "true"; PerusalFileEnable = true; PerusalFilesDestURI = "gsiftp://se/a"')
holds "$(<notice)" 'perusal has no effect'
berth wait "$job"
refuses 1 'cannot honour MICNumber = 1' 'MICNumber = 1'
refuses 1 'needs 9 separate hosts' 'HostNumber = 9'

# A remote user's names and values add no directive and run no command.
mkdir evil && printf '#!/bin/sh\ntouch %s/pwned\n' "$work" | tee evil/{printf,tr,sed,grep,berth} >/dev/null && chmod +x evil/*
blah_shell=/bin/bash
hostile="PATH='\":$work/evil:\"'; IFS='\"3\"'; terms='\"x\"'; ppn='\"8\"'; GlueTags[0]='\"a\"'"
same "$(blah_script pbs "$hostile" true | "$build/share/berth/blah/torque_submitfilter" 2>/dev/null | xargs -d '\n')" \
  '#!/bin/bash #PBS -l nodes=1:ppn=8 #PBS -W x=NMATCHPOLICY:EXACTNODE # berth cannot honour GlueTags. true'
for value in $'3\n#PBS -q vip' '3 -q vip' '$(touch pwned)' '3,walltime=1' '-1'; do
  script=$(blah_script pbs "nodes='\"$value\"'" true)
  same "$(grep -c . <<<"$script")" 4
  exits 2 'nodes in CERequirements is not a whole number' submit "$script"
done
[[ ! -e pwned ]]
