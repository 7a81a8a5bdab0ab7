#!/usr/bin/env bash
# Input past each stated limit is refused, within a second of CPU time and 256 MiB.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

refused() { exits 2 "$1" prlimit --as=$((256 << 20)) --cpu=1 "${@:2}"; }
repeated() { head -c "$2" /dev/zero | tr '\0' "$1"; }

echo n1 >one
seq -f 'n%.0f np=8' 100001 >many
refused 100000 berth place -l nodes=1 --nodes many
for line in 'n[1-100001]' 'n[1-999999999999]'; do refused 100000 berth place -l nodes=1 --nodes <(echo "$line"); done

echo true >job
refused 'limit of 1000000 jobs' qsub -t 0-1000000 job
qsub -h -z job
refused 'limit of 1000000 waiting jobs' qsub -t 1-1000000 job

refused 1024 berth place -l nodes=1 --nodes <(echo n1 np=1025)
refused 'limit of 1024' berth agent reserve 1 --ranks 1025
for ranks in 1025 1000000000; do refused 'limit of 1024' mpirun -np $ranks true; done

{ printf '#PBS -l nodes=' && repeated 1 1100000 && printf '\ntrue\n'; } >long-request
refused '1 MiB' qsub long-request
refused 64 berth place --nodes one -l "feature=$(repeated '(' 65)a$(repeated ')' 65)"
for pattern in '(((n{200}){200}){200})' "n$(repeated + 30)" "$(repeated '(' 100000)n"; do
  refused 'limit of 10000 repetitions' berth place -l nodes=1 --nodes one --config <(echo "SRCFG[a] HOSTLIST=$pattern")
done
berth place -l nodes=1 --nodes one --config <(echo 'CLASSCFG[batch] HOSTLIST=^(n[0-9]{1}|(rack[0-9]+-)+n[0-9]{3})$') >/dev/null

{ printf 'A = ' && repeated '{' 1000000; } >deep.jdl
refused 64 berth jdl deep.jdl
truncate --size 10G huge
for input in huge /dev/zero; do
  refused 'limit of 1 MiB' berth jdl $input
  refused 'limit of 16 MiB' qsub $input
  refused 'limit of 16 MiB' berth place -l nodes=1 --nodes $input
done
refused 'limit of 1024 MiB' berth simulate huge --nodes one
