#!/usr/bin/env bash
# berth without the system calls that came after Linux 3.10.
own_mounts=yes
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
old=$build/tests/old_kernel

exits 1 'Function not implemented' "$old" /usr/bin/python3 -c 'import os; os.pidfd_open(1)'
exits 1 'Function not implemented' "$old" /usr/bin/python3 -c 'import os; os.memfd_create("a")'

shown=$("$old" "$source_dir/contrib/examples/main-job" "$build" 2>&1)
same "$(grep -c 'the token passed 8 of 8 ranks' <<<"$shown")" 4
same "$(grep -c '4 ranks on n[12]: IPATH_UNIT=0 PSM_SHAREDCONTEXTS_MAX=2' <<<"$shown")" 6

"$old" "$build/tests/base_tests"
"$old" mpirun -np 3 "$build/tests/runtime/mpi_tests" '--source-file=*files*,*windows*'

# A server notices the end of a job that an earlier server has started, and of one whose shepherd is killed.
"$old" berth up >/dev/null
adopted=$(submit_held 'exit 3')
eventually test "$(states "$adopted")" = R
"$old" berth down 2>/dev/null
"$old" berth up >/dev/null
touch go
exits 1 '' berth wait "$adopted"
same "$(field "$adopted" exit_status)" 3
# shellcheck disable=SC2016 # The job's shell expands them.
lost=$(submit 'setsid sleep 1000 & echo $! >stray; kill -KILL $PPID; wait')
exits 1 '' berth wait "$lost"
same "$(field "$lost" exit_status)" -4
eventually gone "$(<stray)"

same "$(ls "$TMPDIR")$(ls /dev/shm)" ''
