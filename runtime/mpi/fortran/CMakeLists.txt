# Not enabled as a language: one file needs it, and the project's options and lint are for C and C++.
find_program(GFORTRAN gfortran REQUIRED)

set(here ${CMAKE_CURRENT_BINARY_DIR})
set(include ${PROJECT_BINARY_DIR}/include)
add_custom_command(
  OUTPUT ${include}/mpif.h ${here}/mpi.f90 ${here}/bindings.cpp
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../bindings
          ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_fortran.py
          ${include}/mpif.h ${here}/mpi.f90 ${here}/bindings.cpp
  DEPENDS arguments.py constants.py generate_fortran.py modules.py ../bindings/table.py ../bindings/mpi.h.in ${mpi_table}
  COMMENT "Generating the Fortran bindings")
add_custom_command(
  OUTPUT ${include}/mpi.mod ${here}/module.o
  COMMAND ${GFORTRAN} -O1 -fPIC -ffree-line-length-none -c mpi.f90 -o module.o
  COMMAND ${CMAKE_COMMAND} -E copy mpi.mod ${include}
  DEPENDS ${here}/mpi.f90
  COMMENT "Building the mpi module")

# A target of its own, which the lint does not see.
add_library(berth_fortran_generated OBJECT ${here}/bindings.cpp ${include}/mpi.mod)
target_include_directories(berth_fortran_generated PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(berth_fortran_generated PUBLIC berth_runtime)
# They only pass arguments on. More would gain little, and take long to compile.
target_compile_options(berth_fortran_generated PRIVATE -O1)
set_target_properties(berth_fortran_generated PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)

add_library(berth_fortran SHARED attribute_values.cpp callbacks.cpp conversions.cpp file_errhandlers.cpp
  ${here}/module.o)
target_link_libraries(berth_fortran PRIVATE berth_fortran_generated)
target_link_options(berth_fortran PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(berth_fortran PROPERTIES
  OUTPUT_NAME mpichfort SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_custom_command(TARGET berth_fortran POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpichfort.so.12 ${PROJECT_BINARY_DIR}/lib/libmpifort.so.12)
