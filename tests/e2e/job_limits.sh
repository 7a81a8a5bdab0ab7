#!/usr/bin/env bash
# A job's memory and CPU time are measured, and held to what it asked for. As root with cgroup v2, this tests
# the cgroup, and otherwise the sampling.
# shellcheck disable=SC2016 # The jobs expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

up_with 'n1 np=8'
# take MIB COPIES: fills so much memory, forks into processes that share it, and waits for the file go.
cat >take <<'END'
#!/usr/bin/perl
vec($memory, ($ARGV[0] << 20) - 1, 8) = 1;
fork or last for 2 .. $ARGV[1];
select undef, undef, undef, 0.05 until -e 'go';
END
chmod +x take
has_used() { (($(field "$1" 'resources_used.mem // 0') >= $2 << 20)); }
has_ended() { [[ $(states "$1") == C ]]; }

shared=$(submit './take 100 6' -l mem=200mb)
unlimited=$(submit './take 60 1')
for request in mem=50mb nodes=1:ppn=2,pmem=25mb select=2:mem=25mb; do
  job=$(submit '(setsid ./take 120 1 &); sleep 600' -l $request)
  eventually has_ended "$job"
  same "$(field "$job" exit_status)" -10
  [[ $(<"$(field "$job" output_path)") =~ it\ needed\ (more\ than\ )?[0-9]+mb,\ and\ had\ asked\ for\ 50mb ]] ||
    fail "$(<"$(field "$job" output_path)")"
done

# The others run on, and shared pages count once.
eventually has_used "$shared" 100
eventually has_used "$unlimited" 60
[[ $(qstat -f "$shared") =~ resources_used.cput.*resources_used.mem\ =\ 1[0-9]{5}kb.*resources_used.vmem ]] ||
  fail "$(qstat -f "$shared")"
touch go
berth wait "$shared" "$unlimited"
has_used "$shared" 100

# No one of these processes reaches the limit by itself.
job=$(submit 'while :; do timeout 0.3 sh -c "while :; do :; done"; done' -l cput=1)
eventually has_ended "$job"
same "$(field "$job" exit_status)" -12
holds "$(field "$job" comment)" 'and had asked for 00:00:01'
