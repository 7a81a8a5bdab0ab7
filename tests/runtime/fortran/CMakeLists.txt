# Built here for the warnings and the lint. e2e/fortran.sh builds it with each MPI.
add_library(fortran_c_side OBJECT c_side.c)
target_link_libraries(fortran_c_side PRIVATE berth_runtime)
