#!/usr/bin/env bash
# OpenSHMEM on one machine, as its users see it: building, team levels, settings, faults, and beside MPI.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

programs=$build/tests/runtime/shmem
tally() { sort | uniq -c | xargs; }

# Without sanitizers, since the library cannot be loaded into a program that lacks them.
if ! ldd "$programs/teams" | grep libasan >/dev/null; then
  oshcc -Wall -Wpedantic -Werror -std=c11 "$source_dir/contrib/examples/teams.c" -o teams
  same "$(./teams)" 'PE 0 is 0 of 1: level 0, 4 bytes, sum 0'
  echo $'#include <mpp/shmem.h>\nint main() { shmem_init(); return shmem_n_pes() - 2; }' >old.cpp
  oshc++ old.cpp -o old && oshrun -np 2 ./old
  echo $'#include <shmem.h>\nvoid add(float* sum) { shmem_atomic_add(sum, 1, 0); }' >wrong.c
  exits 1 shmem_unsupported_type oshcc -c wrong.c
  diff <(nm -D --defined-only "$build/lib/libberth-shmem.so" | awk '$3 != "berth_process_state" { print $3 }' | sort) \
    <(cat "$build"/include/{shmem,shmemx,pshmem}.h | sed -nE '/unsupported/d; s/^\w[^#]* (\w+)\(.*\);$/\1/p' | sort)
fi
same "$(oshrun -np 2 "$programs/generic" | tally)" '2 1 2 0 0.5 6 1099511627776 -1 1'
for order in 'MS+sm' 'S+M+s+m' 'M+S+m+s' 'SM+m'; do oshrun -np 3 "$programs/with_mpi" "$order"; done
exits 1 'must start both before it ends either' oshrun -np 2 "$programs/with_mpi" MmS

# levels PES START SIZE MASK OPT_LEVEL: the PEs' answers. Their messages go to `said`.
levels() { oshrun -np "$1" "$programs/levels" "${@:2}" 2>said | tally; }
all_said() { same "$(grep -cF "$2" said)" "$1"; }
by_mask=2

same "$(SHMEM_TEAM_OPT_LEVEL=3 levels 17 0 17 $by_mask 3)" '17 level=0,bytes=68'
same "$(SHMEM_ENABLE_TEAM_OPT=0 levels 2 0 2 $by_mask 9)" '2 level=0,bytes=8'
for switch in SHMEM_ENABLE_TEAM_OPT SHMEM_TEAM_MEM_OPT_ENABLE SHMEM_TEAM_OPT_ENABLE; do
  same "$(env $switch=1 oshrun -np 8 "$programs/teams" | sort | tail -n 1)" 'PE 6 is 3 of 4: level 2, 4 bytes, sum 12'
done
exits 1 'SHMEM_TEAM_OPT_ENABLE must be 1 like SHMEM_ENABLE_TEAM_OPT' \
  env SHMEM_ENABLE_TEAM_OPT=1 SHMEM_TEAM_OPT_ENABLE=0 "$programs/teams"
exits 1 'SHMEM_ENABLE_TEAM_OPT must be 0 or 1, not "on"' env SHMEM_ENABLE_TEAM_OPT=on "$programs/teams"

export SHMEM_ENABLE_TEAM_OPT=1
# A level bounds the size, and not the members' numbers.
for level in 0 1 2 3; do same "$(levels 20 4 16 $by_mask $level)" "16 level=$level,bytes=$((64 >> level))"; done
same "$(levels 20 0 17 $by_mask 3)" '20 refused'
all_said 20 'a team of 17 PEs is too large for level 3, which holds 16. Lower opt_level'
same "$(SHMEM_TEAM_OPT_LEVEL=3 levels 17 0 17 0 0)" '17 refused'
all_said 17 'Lower SHMEM_TEAM_OPT_LEVEL'
same "$(SHMEM_TEAM_OPT_LEVEL=3 levels 17 0 17 $by_mask 1)" '17 level=1,bytes=36'
if [[ -e teams ]]; then
  same "$(levels 257 1 256 $by_mask 2)" '256 level=2,bytes=256'
  same "$(levels 257 0 257 $by_mask 2)" '257 refused'
  all_said 257 'too large for level 2, which holds 256'
fi
# With no mask, the field may hold anything.
for hint in 3 4 -1; do same "$(SHMEM_TEAM_OPT_LEVEL=1 levels 17 0 17 0 $hint)" '17 level=1,bytes=36'; done
same "$(levels 2 0 2 1 3)" '2 level=0,bytes=8'
same "$(levels 3 0 2 $by_mask 4)" '3 refused'
all_said 3 'opt_level must be 0, 1, 2 or 3, not 4'
same "$(levels 2 0 2 8 0)" '2 refused'

# A bad setting on one PE is reported by all.
if oshrun -np 2 "$programs/teams" : -np 1 env SHMEM_TEAM_OPT_LEVEL=4 "$programs/teams" 2>said; then fail 'it ran'; fi
all_said 3 'SHMEM_TEAM_OPT_LEVEL must be 0, 1, 2 or 3, not "4"'
exits 1 'not the same as on PE 0' oshrun -np 1 "$programs/teams" : -np 1 env SHMEM_SYMMETRIC_SIZE=1m "$programs/teams"
for size in -1 1x m nan 17T ''; do exits 1 'SHMEM_SYMMETRIC_SIZE must be a size' env SHMEM_SYMMETRIC_SIZE="$size" "$programs/teams"; done
info=$(SHMEM_INFO=1 SMA_SYMMETRIC_SIZE=3.1M SHMEM_TEAM_OPT_LEVEL=2 oshrun -np 2 "$programs/teams")
same "$(grep -oE 'SHMEM_(SYM|EN|TEAM)\w+=\w+' <<<"$info" | xargs)" \
  'SHMEM_SYMMETRIC_SIZE=3250586 SHMEM_ENABLE_TEAM_OPT=1 SHMEM_TEAM_OPT_LEVEL=2'
exits 1 'Use srun --mpi=pmi2' env SLURM_STEP_NUM_TASKS=8 "$programs/teams"

misuse() { exits "$1" "$2" oshrun -np 2 "$programs/misuse" "$3"; }
misuse 1 'shmem_long_p: it was called before shmem_init' early
misuse 1 'a stride is less than bsize' block
misuse 1 'cannot start again' again
misuse 1 'PE 1: shmem_long_p: the 8 bytes at' stack
misuse 1 'shmem_long_get: the elements span more than any memory' length
misuse 1 'shmem_long_iput: the elements span more than any memory' stride
misuse 1 'there is no PE 2 in a job of 2' pe
misuse 1 'the context is SHMEM_CTX_INVALID' context
misuse 1 'the team is SHMEM_TEAM_INVALID' team
misuse 1 'cmp is 0' comparison
misuse 1 'not to a block of the symmetric heap' free
misuse 1 'nobody has the lock' unlock
misuse 3 "do not name different PEs among the parent's 2" triplet
misuse 3 'gave different numbers' unequal
misuse 3 'Destroy some teams' teams
misuse 7 'with code 7' exit
same "$(oshrun -np 2 "$programs/misuse" exit 2>/dev/null || true)" 'last words'
misuse 1 'deadlock: every rank is blocked in OpenSHMEM' leave
misuse 0 '' slow
