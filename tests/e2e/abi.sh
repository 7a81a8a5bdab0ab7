#!/usr/bin/env bash
# berth's headers and libraries against Debian's MPICH and Open MPI.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/abi.sh
source "$source_dir/tests/support/abi.sh"

# Debian's MPICH is built without that type, and has MPI 4.0's prototype of that function, which lacks a const.
agrees_with "$mpich_header" 'MPI_INTEGER16|P?MPI_Pready_list' mpicc.mpich
agrees_with "$openmpi_header" '' mpicc.openmpi

# Each library exports the functions that its header declares, and needs no library beyond the compiler's own.
for pair in "$mpich_header:libmpich.so.12" "$standard_header:libmpi_abi.so.1" "$openmpi_header:libmpi.so.40"; do
  library=$build/lib/${pair##*:}
  diff <(prototypes_in "${pair%:*}" | sed -E 's/^\w+ (\w+)\(.*/\1/' | sort) \
    <(nm -D --defined-only "$library" | awk '$2 ~ /[TW]/ && $3 ~ /^P?MPI_/ { print $3 }' | sort)
  same "$(readelf -d "$library" | sed -nE 's/.*NEEDED.*\[(.*)\]/\1/p' |
    grep -vE '^(libc|libm|libstdc\+\+|libgcc_s|ld-linux.*|libberth-ulfm)\.so' || true)" ''
done

# A program may tell by its absence that Open MPI has no large counts.
same "$(nm -D --defined-only "$build"/lib/{libmpich.so.12,libmpi.so.40} | grep -cw MPI_Send_c)" 1

# A program built with MPICH runs on berth's library, and one built with berth's needs no launcher.
cat >version.c <<'EOF'
#include <mpi.h>
#include <stdio.h>
int main(void) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Init(NULL, NULL);
  MPI_Get_library_version(text, &length);
  printf("%.5s\n", text);
  return MPI_Finalize();
}
EOF
mpicc.mpich version.c -o theirs
mpicc -c version.c && mpicc version.o -o ours
same "$(./theirs) $(mpirun -np 2 ./theirs | xargs) $(./ours)" 'MPICH berth berth berth'
# PMI works both ways.
same "$(mpirun.mpich -np 2 ./ours | xargs)" 'berth berth'
same "$(mpirun -np 2 env LD_LIBRARY_PATH= ./theirs | xargs)" 'MPICH MPICH'

# The three ABIs can be mixed in one job.
mpicc.openmpi "$source_dir/contrib/examples/ring.c" -o ring-openmpi
mpicc.mpich "$source_dir/contrib/examples/ring.c" -o ring-mpich
mpicc_abi -Wpedantic -Werror "$source_dir/contrib/examples/ring.c" -o ring-standard
holds "$(readelf -d ring-standard)" '[libmpi_abi.so.1]'
holds "$(mpirun -np 1 ./ring-openmpi : -np 1 ./ring-mpich : -np 1 ./ring-standard)" 'the token passed 3 of 3 ranks'

# A function that berth lacks is named.
mpicc.mpich -DNEEDS_EXTENSION "$source_dir/tests/runtime/identify.c" -o lacking
exits 127 MPIX_Query_cuda_support mpirun -mpi berth -np 2 ./lacking

# A threshold from the environment takes effect, and a bad one is refused.
holds "$(BERTH_EAGER_LIMIT=0 mpirun -np 2 -M=mpi ./ring-mpich 2>&1)" 'Eager messages sent (min=0 @ 0, max=0 @ 0'
holds "$(BERTH_EAGER_LIMIT=0 berth thresholds)" 'BERTH_EAGER_LIMIT=0 (by default 65536)'
BERTH_EAGER_LIMIT=1M fails 'BERTH_EAGER_LIMIT is "1M", and must be a whole number from 0 to 65536' ./ours
BERTH_EAGER_LIMIT=1M exits 2 'Write a whole number from 0 to 65536' berth thresholds
holds "$(mpirun -np 2 -M=time ./ring-openmpi 2>&1)" MPI_Recv

# MPICH passes the runtime's tests too, so what they expect is not berth's own reading of the standard.
mkdir mpich
ln -s "$(ldd theirs | awk '/libmpich.so.12/ { print $3 }')" mpich/
LD_LIBRARY_PATH=$work/mpich mpirun.mpich -np 2 "$build/tests/runtime/mpi_tests" \
  --test-case-exclude='berth:*' --test-suite-exclude='MPI 5'
