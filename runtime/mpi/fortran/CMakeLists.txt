# Fortran is not enabled as a language, because the project's options and lint are for C and C++.
file(GLOB generators CONFIGURE_DEPENDS *.py)

# Builds the Fortran library of one ABI over the C library `runtime`. Further arguments are its own sources.
function(fortran_library target abi runtime)
  set(own ${CMAKE_CURRENT_BINARY_DIR}/${abi})
  add_custom_command(
    OUTPUT ${own}/modules.f90 ${own}/entry_points.cpp
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../bindings
            ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_fortran.py ${abi} ${own}
    DEPENDS ${generators} ${mpi_tables}
    COMMENT "Generating the Fortran bindings of the ${abi} ABI")
  file(MAKE_DIRECTORY ${own})
  add_custom_command(
    OUTPUT ${own}/modules.o
    COMMAND ${GFORTRAN} -O1 -fPIC -ffree-line-length-none -c modules.f90
    WORKING_DIRECTORY ${own}
    DEPENDS ${own}/modules.f90
    COMMENT "Building the Fortran modules of the ${abi} ABI")

  # A target of its own, which the lint does not see.
  add_library(${target}_generated OBJECT ${own}/entry_points.cpp)
  add_dependencies(${target}_generated ${runtime}_generated)
  target_include_directories(${target}_generated PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target}_generated PUBLIC ${runtime})
  # The entry points only pass arguments on. More optimisation would gain little, and take long to compile.
  target_compile_options(${target}_generated PRIVATE $<$<CONFIG:Release>:-O1> -fno-exceptions -Wno-unused-parameter)
  set_target_properties(${target}_generated PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)

  add_library(${target} SHARED
    attribute_values.cpp callbacks.cpp conversions.cpp strings.cpp ${abi}_sentinels.cpp ${own}/modules.o ${ARGN})
  target_link_libraries(${target} PRIVATE ${target}_generated)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endfunction()

function(add_library_name target name)
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:${target}> ${PROJECT_BINARY_DIR}/lib/${name})
endfunction()

fortran_library(berth_fortran mpich berth_runtime array_layout.cpp array_sections.cpp staged_requests.cpp)
set_target_properties(berth_fortran PROPERTIES OUTPUT_NAME mpichfort SOVERSION 12)
add_library_name(berth_fortran libmpifort.so.12)

# gfortran puts all that a module uses into its file, so programs need no others.
set(interfaces mpif.h mpi.mod mpi_f08.mod)
list(TRANSFORM interfaces PREPEND ${PROJECT_BINARY_DIR}/include/ OUTPUT_VARIABLE installed_interfaces)
add_custom_command(
  OUTPUT ${installed_interfaces}
  COMMAND ${CMAKE_COMMAND} -E copy ${interfaces} ${PROJECT_BINARY_DIR}/include
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mpich
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/mpich/modules.o)
target_sources(berth_fortran PRIVATE ${installed_interfaces})

# Debian's Open MPI also has each library under a name with the compiler in it.
fortran_library(berth_fortran_openmpi openmpi berth_runtime_openmpi handle_arrays.cpp)
set_target_properties(berth_fortran_openmpi PROPERTIES OUTPUT_NAME mpi_mpifh SUFFIX .so.40)
add_library_name(berth_fortran_openmpi libmpi_mpifh-gfortran.so.40)

# Most procedures of the three interfaces are one function under several names, so libmpi_mpifh has them all. The
# libraries of the two modules only make the loader bring it in.
file(CONFIGURE OUTPUT empty.c CONTENT "")
foreach(name usempi_ignore_tkr usempif08)
  add_library(berth_openmpi_${name} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(berth_openmpi_${name} PRIVATE berth_fortran_openmpi)
  target_link_options(berth_openmpi_${name} PRIVATE LINKER:--no-as-needed)
  set_target_properties(berth_openmpi_${name} PROPERTIES
    OUTPUT_NAME mpi_${name} SUFFIX .so.40 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib EXPORT_COMPILE_COMMANDS OFF)
  add_library_name(berth_openmpi_${name} libmpi_${name}-gfortran.so.40)
endforeach()
