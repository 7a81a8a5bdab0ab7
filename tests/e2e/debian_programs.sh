#!/usr/bin/env bash
# Debian's own MPICH programs, unmodified, through qsub and mpirun.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

up_with 'n[1-2] np=8'
scalapack=$(dirname "$(dpkg --listfiles scalapack-mpi-test | grep mpich-tests/xdlu)")
cp "$scalapack"/{LU,QR,BLACS/*,PBLAS/*}.dat .
export OPENBLAS_NUM_THREADS=1

for program in /usr/bin/NPmpich2 "$scalapack/xdlu"; do
  holds "$(output "$(submit "mpirun ldd $program")")" "$build/lib/libmpich.so.12"
done

berth wait "$(submit 'mpirun NPmpich2 -n 20 -p 0 -u 4194304 -o timings' -l nodes=2)"
same "$(awk 'END { print $1 }' timings)" 4194304

for mode in '' -a -S; do
  integrity=$(output "$(submit "mpirun NPmpich2 -i $mode -n 20 -u 4194304" -l nodes=2)")
  netpipe_passed "$integrity"
done

lu=$(output "$(submit "OPENBLAS_NUM_THREADS=1 mpirun $scalapack/xdlu" -l nodes=2:ppn=2)")
xdlu_passed "$lu"

# tester NAME: runs it on four ranks, into the file `report`. The loader tells whose libraries they have.
tester() {
  rm -f loaded.*
  mpirun -np 4 -x LD_DEBUG=libs -x "LD_DEBUG_OUTPUT=$work/loaded" "$scalapack/$1" &>report || fail "$(<report)"
  same "$(cat loaded.* | grep -c "calling init: $build/lib/libmpich.so.12")" 4
  same "$(cat loaded.* | grep 'calling init: .*/libmpi' | grep -v "$build/lib" || true)" ''
}

tester xzqr
holds "$(<report)" '352 tests completed and passed residual checks'
holds "$(<report)" ' 0 tests completed and failed residual checks'

# Each row of the summary is a routine, with its tests, passes and failures.
for name_and_passes in dpb1tst:128 zpb2tst:128 spb3tst:128; do
  tester "PBLAS/${name_and_passes%:*}"
  same "$(awk '$1 == "|" { passed += $4; failed += $5 } END { print passed, failed }' report)" "${name_and_passes#*:} 0"
done

# One precision of the five, through the C and the Fortran interface. The auxiliary tests are left
# out, since they idle for many seconds.
sed -i -e '/Number of precisions/s/^5/1/' -e "/Values for precision/s/.*/'Z'/" -e '/Run AUX/s/T/F/' bt.dat
for name in xCbtest xFbtest; do
  tester "$name"
  same "$(awk '/ TESTS;/ { passed += $(NF - 5); failed += $(NF - 1) } END { print passed, failed }' report)" '6242 0'
done
