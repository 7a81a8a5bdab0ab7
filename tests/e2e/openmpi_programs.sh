#!/usr/bin/env bash
# Debian's own Open MPI programs, unmodified. Those that compute a result must get the one that Open MPI gives.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

# on_berth RANKS COMMAND...: runs it, into the file `report`. The loader tells whose libraries the ranks have.
on_berth() {
  rm -f loaded.*
  mpirun -np "$1" -x LD_DEBUG=libs -x "LD_DEBUG_OUTPUT=$work/loaded" "${@:2}" &>report || fail "$(<report)"
  same "$(cat loaded.* | grep -c "calling init: $build/lib/libmpi.so.40")" "$1"
  same "$(cat loaded.* | grep 'calling init: .*/libmpi' | grep -v "$build/lib" || true)" ''
}

# A Lennard-Jones melt. With two ranks, no sum depends on the order of its terms.
cat >melt <<'EOF'
lattice fcc 0.8
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1
velocity all create 3 1234 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix 1 all nve
thermo 20
thermo_modify format float %.15g
run 100
EOF
steps() { sed -n '/^ *Step/,/^Loop/ { /^Loop/!p }' "$1"; }
on_berth 2 lmp -in melt -log none
mpirun -mpi openmpi -np 2 lmp -in melt -log none >reference <>"$endless_input"
same "$(steps report)" "$(steps reference)"
same "$(steps report | wc -l)" 7

# HPC Challenge checks its own results. Its example's matrix is made smaller, to save time.
sed -E 's/^1000( +Ns)/200 \1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
on_berth 4 hpcc
same "$(grep -E '^(Success|HPL_N|MPIRandomAccess_Errors|PTRANS_residual)=' hpccoutf.txt | sort | xargs)" \
  'HPL_N=200 MPIRandomAccess_Errors=0 PTRANS_residual=0 Success=1'

scalapack=$(dirname "$(dpkg --listfiles scalapack-mpi-test | grep openmpi-tests/xdlu)")
cp "$scalapack/LU.dat" .
on_berth 4 "$scalapack/xdlu"
xdlu_passed "$(<report)"

same "$(mpirun -np 2 /usr/bin/python3 "$source_dir/tests/runtime/mpi/with_mpi4py.py")" 'berth [0, 1] [0, 1, 4, 9]'
