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

# Open MPI 4's mpicxx does the same. Its header makes every C++ program refer to a few of that library's symbols.
add_library(berth_openmpi_cxx SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(berth_openmpi_cxx PROPERTIES
  OUTPUT_NAME mpi_cxx SUFFIX .so.40 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_COMPILE_COMMANDS OFF)
