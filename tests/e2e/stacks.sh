#!/usr/bin/env bash
# mpirun shows the ranks' stacks after a crash or a hang, and that changes nothing else about the job's end.
# network_faults.sh has the same across machines.
# shellcheck disable=SC2016 # The ranks expand them.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

ulimit -c 0
program=$source_dir/tests/runtime/crashes.c
crashes=$build/tests/runtime/crashes
node=$(hostname -s)
# at MARK: the place of the line that ends in this comment.
at() { echo "at crashes.c:$(grep -n "// $1\$" "$program" | cut -d: -f1)"; }
# ends STATUS COMMAND...: leaves what the command wrote to stderr in $said, without the indentation.
ends() {
  local status=0
  said=$(timeout 120 "${@:2}" 2>&1 >/dev/null) || status=$?
  said=$(sed -E 's/^ +//' <<<"$said")
  same "$status: $said" "$1: $said"
}
lacks() { [[ $1 != *"$2"* ]] || fail "did not expect [$2] in [$1]"; }

crashed="crashed in store $(at store)
from solve $(at solve)
from misbehave $(at segv)
from main $(at last)"
waiting="MPI_Sendrecv_replace
from wait_for $(at wait_for)
from main $(at others)"

ends 139 mpirun -np 4 "$crashes" segv
same "$said" "mpirun: rank 3 on $node was killed by signal 11 (Segmentation fault).
mpirun: the ranks' stacks, innermost call first:
rank 3: $crashed
ranks 0-2: $waiting"
ends 134 mpirun "$crashes" abort
holds "$said" "from misbehave $(at abort)"
ends 139 mpirun sh -c 'ulimit -s 1024 && exec "$0" overflow' "$crashes"
holds "$said" "recurse $(at recurse) ("
ends 139 mpirun "$crashes" thread
holds "$said" "rank 0: crashed in store $(at store)"

ends 1 mpirun -np 3 "$crashes" deadlock
holds "$said" "ranks 0-1: $waiting
rank 2: MPI_Recv
from misbehave $(at deadlock)"
ends 1 mpirun -q 1 -np 2 "$crashes" hang
holds "$said" "rank 0: $waiting"
holds "$said" "from misbehave $(at hang)"

# Behind a wrapper the stack is still the rank's, and the status is still the wrapper's.
ends 9 mpirun -np 2 sh -c '"$0" segv; exit 9' "$crashes"
holds "$said" "rank 1: $crashed
rank 0: $waiting"

# A program's own handler works as it does anywhere, and a child's crash is not the rank's.
for how in recover child; do
  ends 0 mpirun -np 2 "$crashes" $how
  same "$said" ''
done
ends 139 mpirun -np 2 "$crashes" own-handler
holds "$said" "the program's own handler"
holds "$said" "innermost call first:
rank 0: $waiting"
ends 139 env BERTH_CRASH_HANDLER=0 mpirun "$crashes" segv
lacks "$said" stacks

# So do the reports of gfortran, a sanitizer and Valgrind.
printf '%s\n' 'program boom' 'use mpi' 'integer, pointer :: p => null()' 'call MPI_Init(i)' 'p = 1' end >boom.f90
mpifort -g boom.f90 -o boom
ends 139 mpirun ./boom
holds "$said" 'Program received signal SIGSEGV'
holds "$said" 'rank 0: crashed in boom at boom.f90:5'
mpicc -g -fsanitize=address -pthread "$program" -o sanitized
ends 7 env ASAN_OPTIONS=exitcode=7 mpirun ./sanitized segv
holds "$said" 'AddressSanitizer: SEGV on unknown address'
ends 139 mpirun -np 2 valgrind --quiet --tool=none "$crashes" segv
holds "$said" 'Process terminating with default action of signal 11'
holds "$said" 'rank 0: no stack: it runs under Valgrind'

# Without debug information there are still the functions' names.
objcopy --strip-debug "$crashes" plain
ends 139 mpirun ./plain segv
holds "$said" 'from main in plain'

# A library's function is named even if a tail call has left it no frame, as many of berth's own do.
cc -O2 -shared -fPIC -o libtail.so -x c - <<<'__attribute__((noinline)) static void inner(int* p) { *p = 1; } void outer(int* p) { inner(p); }'
for linking in -fplt -fno-plt -Wl,-z,ibtplt; do
  mpicc $linking -include mpi.h -o tail -x c - -x none "$work/libtail.so" <<<'void outer(int*); int main(void) { MPI_Init(0, 0); outer(0); }'
  ends 139 mpirun ./tail
  holds "$said" $'crashed in inner in libtail.so\nfrom outer in libtail.so\nfrom main in tail'
done

# The job ends as it would have if libdw is missing, or crashes, or hangs.
mkdir libdw
without_stacks() {
  ends 139 env LD_LIBRARY_PATH="$work/libdw" mpirun -np 2 "$crashes" segv
  holds "$said" "rank 1 on $node was killed by signal 11"
  holds "$said" "ranks 0-1: no stack: $1"
}
libdw_that() { cc -shared -fPIC -o libdw/libdw.so.1 -include unistd.h -x c - <<<"__attribute__((constructor)) void f(void) { $1; }"; }
: >libdw/libdw.so.1
without_stacks "it needs elfutils' libdw"
libdw_that '__builtin_trap()'
without_stacks 'the process that reads it has died'
libdw_that 'for (;;) pause()'
without_stacks 'reading it took too long'
