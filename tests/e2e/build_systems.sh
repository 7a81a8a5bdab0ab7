#!/usr/bin/env bash
# The compiler wrappers, CMake and pkg-config all find berth, though the system has other MPIs.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

cp "$source_dir/tests/runtime/identify.c" c.c
cp c.c cxx.cpp
cp "$source_dir/tests/runtime/fortran/fixed_form.f" fort.f
# Without mpirun, which would put a program that was linked to MPICH on berth.
run_on_berth() { for program; do holds "$("$program")" berth; done; }

for wrapper in mpicxx:CXX mpic++:CXX mpifort:FC mpif90:FC mpif77:FC; do
  holds "$("${wrapper%:*}" --help)" 'Example:'
  same "$(env "MPICH_${wrapper#*:}=other -x" "${wrapper%:*}" -show -c a)" "other -x -I$build/include -c a"
  holds "$(env "MPICH_${wrapper#*:}=other" "BERTH_${wrapper#*:}=ours" "${wrapper%:*}" -show)" 'ours -I'
done
mpicxx cxx.cpp -o cxx
run_on_berth ./cxx

cat >CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.25)
project(user C CXX Fortran)
find_package(MPI 3.1 REQUIRED)
if(NOT MPI_Fortran_HAVE_F90_MODULE OR NOT MPI_Fortran_HAVE_F77_HEADER)
  message(FATAL_ERROR "mpif.h or the module is missing")
endif()
add_executable(c c.c)
add_executable(cxx cxx.cpp)
add_executable(fort fort.f)
target_link_libraries(c MPI::MPI_C)
target_link_libraries(cxx MPI::MPI_CXX)
target_link_libraries(fort MPI::MPI_Fortran)
EOF
with_cmake() {
  cmake -B out "$@" >log 2>&1 || fail "$(<log)"
  cmake --build out >log 2>&1 || fail "$(<log)"
  run_on_berth out/{c,cxx,fort}
  holds "$(<out/CMakeCache.txt)" "MPIEXEC_EXECUTABLE:FILEPATH=$build/bin/mpiexec"
}
(
  PATH=/usr/bin:/bin
  with_cmake -DMPI_HOME="$build"
  eval "$("$build/bin/berth" shellenv)"
  with_cmake -U 'MPI*'
  same "$(realpath "$(pkg-config --variable=prefix mpi)")" "$build"
)

# The pkg-config files go where the installation goes.
mkdir -p moved/lib
cp -a "$build/include" moved
cp -a "$build"/lib/{libmpi*,pkgconfig} moved/lib
for job in 'cc c.c' 'c++ cxx.cpp' 'gfortran -fallow-argument-mismatch -w fort.f'; do
  read -ra command <<<"$job"
  read -ra flags < <(PKG_CONFIG_PATH=$work/moved/lib/pkgconfig pkg-config --cflags --libs "mpi-${command[-1]%.*}")
  "${command[@]}" "${flags[@]}"
  holds "$(ldd a.out | grep -m 1 libmpich)" "=> $work/moved/"
  run_on_berth ./a.out
done
