set(include ${PROJECT_BINARY_DIR}/include)
set(headers ${include}/shmem.h ${include}/pshmem.h ${include}/shmemx.h)
set(bindings ${CMAKE_CURRENT_BINARY_DIR}/bindings.cpp)
add_custom_command(
  OUTPUT ${headers} ${bindings}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bindings/generate_shmem.py ${PROJECT_VERSION} ${include} ${bindings}
  DEPENDS bindings/generate_shmem.py bindings/functions.txt bindings/shmem.h.in
  COMMENT "Generating the OpenSHMEM bindings")

# A target of its own, which the lint does not see.
add_library(berth_shmem_generated OBJECT ${bindings} ${headers})
target_include_directories(berth_shmem_generated PRIVATE ${include})
target_link_libraries(berth_shmem_generated PRIVATE berth_transport)
target_compile_options(berth_shmem_generated PRIVATE -fno-plt -falign-functions=64)
set_target_properties(berth_shmem_generated PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden)

add_library(berth_shmem SHARED
  access.cpp allocation.cpp collectives.cpp contexts.cpp globals.cpp locks.cpp pe.cpp remote.cpp settings.cpp
  splits.cpp symmetric_memory.cpp team.cpp team_table.cpp waits.cpp)
target_link_libraries(berth_shmem PRIVATE berth_shmem_generated)
runtime_library(berth_shmem ${CMAKE_CURRENT_SOURCE_DIR}/bindings/exports.map OUTPUT_NAME berth-shmem SOVERSION 1 UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(berth_shmem PUBLIC ${include})
