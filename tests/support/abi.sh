#!/usr/bin/env bash
# Sourced after lib.sh. It compares one of berth's three mpi.h with another MPI's.
# shellcheck disable=SC2034,SC2154 # lib.sh sets `build`, and the tests use the paths.

mpich_header=$build/include/mpi.h
standard_header=$build/include/mpi_abi/mpi.h
openmpi_header=$build/runtime/mpi/openmpi/include/mpi.h

prototypes_in() { grep -E '^\w+ P?MPI_\w+\(.*\);$' "$1"; }

# agrees_with HEADER EXCEPTIONS COMPILER...: whatever both headers have, except for the names that match the pattern
# EXCEPTIONS, has the same value, size or prototype in both. A handle that is an address must be that of the same symbol.
agrees_with() {
  local header=$1 exceptions=$2 compiler=("${@:3}" -w -DOMPI_OMIT_MPI1_COMPAT_DECLS=0)
  echo '#include <mpi.h>' | "${compiler[@]}" -E -dD -x c - | grep -oE '\bP?MPI_\w+' | sort -u |
    grep -vxE "MPI_(SUB)?VERSION|\w+_FN(_NULL.*)?|MPI_UNWEIGHTED|MPI_WEIGHTS_EMPTY|MPI_T_PVAR_ALL_HANDLES|$exceptions" >shared-names
  {
    cat <<'EOF'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
static void show(const char* name, long value) {
  Dl_info object;
  if (dladdr((void*)value, &object)) printf("%s %s\n", name, object.dli_sname);
  else printf("%s %ld\n", name, value);
}
#define SHOW(x) show(#x, (long)(x));
int main(void) {
EOF
    sed -nE 's/^#define (MPI_[A-Z0-9_]+) .*/\1/p' "$header" | grep -xFf shared-names | sed 's/.*/SHOW(&)/'
    sed -nE 's/^typedef .*\b(MPI_\w+);/\1/p' "$header" | grep -vE '_(fn|function)$' | grep -xFf shared-names | sed 's/.*/SHOW(sizeof(&))/'
    printf 'SHOW(offsetof(MPI_Status, %s))\n' MPI_SOURCE MPI_TAG MPI_ERROR
    printf 'SHOW(sizeof(MPI_Status))\n}\n'
  } >constants.c
  local library=-l:libmpich.so.12
  if [[ $header == "$standard_header" ]]; then library=-l:libmpi_abi.so.1; fi
  if [[ $header == "$openmpi_header" ]]; then library=-l:libmpi.so.40; fi
  cc -I "${header%/*}" constants.c -L "$build/lib" -Wl,-rpath,"$build/lib" "$library" -o our-constants
  "${compiler[@]}" constants.c -o their-constants
  diff <(./our-constants) <(./their-constants)
  (($(./our-constants | wc -l) > 300))

  # The parentheses keep a macro of the same name from being expanded.
  prototypes_in "$header" | awk -F '[ (]' 'NR == FNR { known[$0]; next } $2 in known' shared-names - |
    sed -E 's/^(\w+) (\w+)/\1 (\2)/' >prototypes.h
  (($(wc -l <prototypes.h) > 800))
  "${compiler[@]}" -fsyntax-only -include mpi.h -x c prototypes.h
}
