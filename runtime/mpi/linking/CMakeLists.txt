# How other people's builds and programs find the libraries.

# The names are those of Debian's default MPI.
function(pkg_config_file name language libraries)
  configure_file(mpi.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
endfunction()
pkg_config_file(mpi C -lmpich)
pkg_config_file(mpi-c C -lmpich)
pkg_config_file(mpi-cxx C++ -lmpich)
pkg_config_file(mpi-fort Fortran "-lmpichfort -lmpich")

# MPICH's mpicxx links every program to the C++ bindings, which MPI 3.0 removed, and its library of them loads
# only beside its own libmpich. An empty one lets most programs run, and shows mpirun which really use them.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(berth_no_cxx_bindings SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(berth_no_cxx_bindings PROPERTIES
  OUTPUT_NAME mpichcxx SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_COMPILE_COMMANDS OFF)
add_custom_command(TARGET berth_no_cxx_bindings POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpichcxx.so.12 ${PROJECT_BINARY_DIR}/lib/libmpicxx.so.12)

add_library(berth_openmpi_cxx SHARED openmpi_cxx.c)
target_link_libraries(berth_openmpi_cxx PRIVATE berth_runtime_openmpi)
set_target_properties(berth_openmpi_cxx PROPERTIES
  OUTPUT_NAME mpi_cxx SUFFIX .so.40 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# libmpi.so.40 loads the first of these. The second is empty, and takes its place when mpirun looks at a program,
# and in a program that can do without the first.
add_library(berth_openmpi_ulfm SHARED openmpi_ulfm.c)
add_dependencies(berth_openmpi_ulfm berth_runtime_openmpi_generated)
target_include_directories(berth_openmpi_ulfm PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../openmpi/include)
set_target_properties(berth_openmpi_ulfm PROPERTIES
  OUTPUT_NAME berth-ulfm LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(berth_runtime_openmpi PRIVATE -Wl,--push-state,--no-as-needed berth_openmpi_ulfm -Wl,--pop-state)
# A DT_RPATH would come before LD_LIBRARY_PATH.
target_link_options(berth_runtime_openmpi PRIVATE LINKER:--enable-new-dtags)
add_library(berth_no_ulfm SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(berth_no_ulfm PROPERTIES
  OUTPUT_NAME berth-ulfm LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/without-extensions EXPORT_COMPILE_COMMANDS OFF)

# It is loaded into programs that have no sanitizer's runtime.
add_library(berth-redirect MODULE redirect.c)
target_compile_definitions(berth-redirect PRIVATE _GNU_SOURCE)
target_compile_options(berth-redirect PRIVATE -fno-sanitize=all)
target_link_options(berth-redirect PRIVATE -fno-sanitize=all)
set_target_properties(berth-redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
