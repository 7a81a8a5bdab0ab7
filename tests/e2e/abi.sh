#!/usr/bin/env bash
# berth's header and library against Debian's MPICH.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

header=$build/include/mpi.h
library=$build/lib/libmpich.so.12

# Every constant and layout has MPICH's value.
{
  printf '#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n'
  printf '#define SHOW(x) printf("%%s %%ld\\n", #x, (long)(x));\nint main(void) {\n'
  sed -nE 's/^#define (MPI_[A-Z0-9_]+) .*/SHOW(\1)/p' "$header" | grep -vE 'MPI_(SUB)?VERSION' |
    sed -E 's/\((\w+_DUP_FN)\)/(\1 == MPIR_Dup_fn)/'
  sed -nE 's/^typedef (int|long) (MPI_\w+);/SHOW(sizeof(\2))/p' "$header"
  printf 'SHOW(offsetof(MPI_Status, %s))\n' count_lo count_hi_and_cancelled MPI_SOURCE MPI_TAG MPI_ERROR
  printf 'SHOW(sizeof(MPI_Status))\n}\n'
} >constants.c
mpicc constants.c -o ours
mpicc.mpich constants.c -o theirs
diff <(./ours) <(./theirs)
(($(./ours | wc -l) > 150))

# Every function and variable is declared as MPICH has it, and the library exports those.
# Its one other name is shared with the OpenSHMEM library.
{ echo '#include <mpi.h>' && grep -E '^(\w+ P?MPI_\w+\(.*\)|extern .*);$' "$header"; } >declarations.c
mpicc.mpich -c declarations.c
diff <(sed -nE 's/^\w+ (\w+)\(.*/\1/p; s/^extern .*\b(\w+);/\1/p' declarations.c | sort) \
  <(nm -D --defined-only "$library" | awk '$3 != "berth_process_state" { print $3 }' | sort)
same "$(readelf -d "$library" | sed -nE 's/.*NEEDED.*\[(.*)\]/\1/p' | grep -vE '^(libc|libm|libstdc\+\+|libgcc_s|ld-linux.*)\.so' || true)" ''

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

# A function that berth lacks is named.
sed 's/MPI_Init(NULL, NULL);/& MPI_Comm_get_parent(\&length);/' version.c >lacking.c
mpicc.mpich lacking.c -o lacking
exits 127 'MPI_Comm_get_parent' mpirun -mpi berth -np 2 ./lacking

# MPICH passes the runtime's tests too, so what they expect is not berth's own reading of the standard.
mkdir mpich
ln -s "$(ldd theirs | awk '/libmpich.so.12/ { print $3 }')" mpich/
LD_LIBRARY_PATH=$work/mpich mpirun.mpich -np 2 "$build/tests/runtime/mpi_tests" \
  --test-case-exclude='berth:*'
