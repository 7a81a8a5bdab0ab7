#!/usr/bin/env bash
# berth against conda-forge's MPICH 5 and Open MPI 5, with their builds of mpi4py. Set BERTH_TEST_PEERS to a folder
# that tests/support/install-peers has filled.
peers=${BERTH_TEST_PEERS-}
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/abi.sh
source "$source_dir/tests/support/abi.sh"
[[ -n $peers ]] || { echo 'skipped: BERTH_TEST_PEERS is not set' && exit 77; }

with() { printf '%s\n' cc -I "$peers/$1/include" -L "$peers/$1/lib" "-Wl,-rpath,$peers/$1/lib,--no-as-needed" "$2"; }
mapfile -t mpich < <(with mpich5 -lmpi)
mapfile -t standard < <(with mpich5 -lmpi_abi)
mapfile -t openmpi < <(with ompi5 -lmpi)
agrees_with "$mpich_header" '' "${mpich[@]}"
agrees_with "$standard_header" '' "${standard[@]}" -DMPI_ABI
# The standard ABI has nothing that berth's header lacks, but for the macros that MPICH's header uses itself.
same "$(grep -vxFf <(grep -oE '\bP?MPI_\w+' "$standard_header") shared-names | xargs)" \
  'MPI_ABI MPI_ABI_Aint MPI_ABI_Count MPI_ABI_Offset MPI_H_ABI'
# Open MPI has MPI 4.0's prototype of that function, which lacks a const.
agrees_with "$openmpi_header" 'P?MPI_Pready_list' "${openmpi[@]}"

# MPICH 5 passes the tests of the newer calls too, so what they expect is not berth's own reading of the standard.
mkdir mpich5
ln -s "$peers/mpich5/lib/libmpi.so.12" mpich5/libmpich.so.12
LD_LIBRARY_PATH=$work/mpich5:$peers/mpich5/lib "$peers/mpich5/bin/mpiexec" -np 2 "$build/tests/runtime/mpi_tests" \
  --test-suite='MPI 5' --test-case-exclude='berth:*' <>"$endless_input"

# conda's packages find their own MPI through a DT_RPATH.
for peer in mpich5 ompi5; do
  same "$(mpirun -np 2 "$peers/$peer/bin/python" "$source_dir/tests/runtime/mpi/with_mpi4py.py")" 'berth [0, 1] [0, 1, 4, 9]'
done
