file(GLOB mpi_tables CONFIGURE_DEPENDS */api.txt bindings/constants.txt bindings/*.py)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(core_headers constants.hpp api.hpp entries.hpp)
list(TRANSFORM core_headers PREPEND ${generated}/runtime/mpi/)
add_custom_command(
  OUTPUT ${core_headers} ${generated}/entries.cpp ${generated}/hot_entries.cpp
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bindings/generate_core.py ${generated}
  DEPENDS ${mpi_tables}
  COMMENT "Generating the entries of the MPI core")
add_custom_target(berth_mpi_headers DEPENDS ${core_headers})

# The core is compiled once, and each of the three libraries only links it. The folders that move data are one
# batch, so that a fast path can inline all that it calls. The others gain nothing from -O3, which is slow.
file(GLOB_RECURSE data_sources CONFIGURE_DEPENDS
  common/*.cpp datatype_engine/*.cpp messages/*.cpp core/*.cpp point_to_point/*.cpp collectives/*.cpp rma/*.cpp)
file(GLOB other_sources CONFIGURE_DEPENDS
  attributes/*.cpp communicators/*.cpp datatypes/*.cpp environment/*.cpp info/*.cpp initialization/*.cpp io/*.cpp
  processes/*.cpp tools/*.cpp topologies/*.cpp ../transport/tcp/*.cpp)
add_library(berth_mpi_data OBJECT ${data_sources} ${generated}/hot_entries.cpp)
add_library(berth_mpi_other OBJECT ${other_sources} ${generated}/entries.cpp)
target_compile_options(berth_mpi_other PRIVATE $<$<CONFIG:Release>:-O2>)
# Only its header: the library is loaded when a program asks about the hardware.
target_include_directories(berth_mpi_other SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
foreach(target berth_mpi_data berth_mpi_other)
  add_dependencies(${target} berth_mpi_headers)
  target_include_directories(${target} PRIVATE ${generated})
  target_link_libraries(${target} PRIVATE berth_transport)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD_BATCH_SIZE 0)
endforeach()

# Builds the library of one ABI, and writes its mpi.h into the folder `include`.
function(mpi_library target abi include)
  set(own ${CMAKE_CURRENT_BINARY_DIR}/${abi})
  add_custom_command(
    OUTPUT ${include}/mpi.h ${own}/runtime/mpi/domains.hpp ${own}/entry_points.cpp
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bindings/generate_abi.py ${abi} ${include}/mpi.h ${own}
    DEPENDS ${mpi_tables} abi/mpi.h.in abi/function_types.h abi/${abi}/types.h
    COMMENT "Generating the entry points of the ${abi} ABI")

  # A target of its own, which the lint does not see.
  add_library(${target}_generated OBJECT ${own}/entry_points.cpp ${include}/mpi.h)
  add_dependencies(${target}_generated berth_mpi_headers)
  target_include_directories(${target}_generated PUBLIC ${own} ${generated})
  target_link_libraries(${target}_generated PUBLIC berth_transport)
  target_compile_options(${target}_generated PRIVATE -Wno-unused-parameter $<$<CONFIG:Release>:-O2>)
  set_target_properties(${target}_generated PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden)

  file(GLOB own_symbols abi/${abi}/*.cpp)
  add_library(${target} SHARED abi/arguments.cpp abi/callbacks.cpp ${own_symbols})
  target_include_directories(${target} INTERFACE ${include})
  target_link_libraries(${target} PRIVATE berth_mpi_data berth_mpi_other ${target}_generated)
  # The library has an exit handler, so dlclose must not unload it.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  runtime_library(${target} ${CMAKE_CURRENT_SOURCE_DIR}/abi/exports.map ${ARGN})
endfunction()

mpi_library(berth_runtime mpich ${PROJECT_BINARY_DIR}/include OUTPUT_NAME mpich SOVERSION 12)
mpi_library(berth_runtime_standard standard ${PROJECT_BINARY_DIR}/include/mpi_abi OUTPUT_NAME mpi_abi SOVERSION 1)
# It has no libmpi.so and no installed header, since programs are built with Open MPI's own.
mpi_library(berth_runtime_openmpi openmpi ${CMAKE_CURRENT_BINARY_DIR}/openmpi/include OUTPUT_NAME mpi SUFFIX .so.40)

# MPICH's name for the library everywhere but on Debian.
add_custom_command(TARGET berth_runtime POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpich.so.12 ${PROJECT_BINARY_DIR}/lib/libmpi.so.12)

if(BERTH_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
add_subdirectory(linking)
