set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(mpi_h ${PROJECT_BINARY_DIR}/include/mpi.h)
file(GLOB mpi_table CONFIGURE_DEPENDS mpi/api/*.txt)
add_custom_command(
  OUTPUT ${mpi_h} ${generated}/runtime/mpi/api.hpp ${generated}/bindings.cpp
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/mpi/api/generate_c.py
          ${mpi_h} ${generated}/runtime/mpi/api.hpp ${generated}/bindings.cpp
  DEPENDS mpi/api/generate_c.py mpi/api/table.py mpi/api/mpi.h.in ${mpi_table}
  COMMENT "Generating the MPI bindings")

# Only their headers: the libraries are loaded when a job spans machines.
find_path(FABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED)
find_path(PSM_INCLUDE_DIR psm_mq.h REQUIRED)

add_library(berth-psm-allocator MODULE transport/psm/aligned_allocator.c)
set_target_properties(berth-psm-allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What the MPI and OpenSHMEM libraries each have inside.
add_library(berth_transport OBJECT
  bootstrap/job.cpp bootstrap/join_machine.cpp bootstrap/launcher_support.cpp bootstrap/machines.cpp
  bootstrap/pmi_client.cpp bootstrap/watch.cpp
  transport/network.cpp transport/ofi/ofi_wire.cpp transport/ofi/provider.cpp transport/psm/psm_wire.cpp
  transport/shared_wire.cpp
  transport/shm/board.cpp transport/shm/direct_copy.cpp transport/shm/endpoint.cpp transport/shm/idler.cpp
  transport/shm/memory_exchange.cpp transport/shm/segment.cpp transport/shm/shared_memory.cpp)
target_include_directories(berth_transport PUBLIC ${PROJECT_SOURCE_DIR} ${generated})
target_include_directories(berth_transport SYSTEM PRIVATE ${FABRIC_INCLUDE_DIR} ${PSM_INCLUDE_DIR})
target_link_libraries(berth_transport PUBLIC Boost::headers)
target_compile_definitions(berth_transport
  PUBLIC BERTH_VERSION="${PROJECT_VERSION}" PRIVATE BERTH_PSM_ALLOCATOR="$<TARGET_FILE_NAME:berth-psm-allocator>")
add_dependencies(berth_transport berth-psm-allocator)
# Integer reductions wrap around, as they do in other MPIs.
target_compile_options(berth_transport PUBLIC -fwrapv -fopenmp-simd)
# One wide load of members that were just stored apart waits for all earlier stores, and those to a
# peer's ring are slow. Loops are still vectorised.
target_compile_options(berth_transport PUBLIC -fno-tree-slp-vectorize)
set_target_properties(berth_transport PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION_RELEASE ON
  UNITY_BUILD_BATCH_SIZE 0)

function(runtime_library target exports)
  target_link_libraries(${target} PRIVATE berth_transport)
  target_include_directories(${target} PUBLIC ${PROJECT_BINARY_DIR}/include)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports} CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON ${ARGN})
endfunction()

add_library(berth_runtime SHARED
  mpi/attributes.cpp mpi/bsend.cpp mpi/comm.cpp mpi/comm_constructors.cpp mpi/completion.cpp mpi/entry.cpp
  mpi/error.cpp mpi/generalized_requests.cpp mpi/group.cpp mpi/info.cpp mpi/point_to_point.cpp mpi/probes.cpp
  mpi/share_memory.cpp mpi/status.cpp mpi/world.cpp
  mpi/collectives/collective.cpp mpi/collectives/exchanges.cpp mpi/collectives/neighbours.cpp mpi/collectives/op.cpp
  mpi/collectives/reductions.cpp mpi/collectives/schedule.cpp mpi/collectives/sitting.cpp mpi/collectives/tiers.cpp
  mpi/messages/flow_control.cpp mpi/messages/matcher.cpp mpi/messages/messenger.cpp
  mpi/messages/messenger_flow.cpp mpi/messages/messenger_network.cpp
  mpi/messages/messenger_threads.cpp mpi/messages/tally.cpp mpi/messages/waits.cpp
  mpi/topologies/graphs.cpp mpi/topologies/grids.cpp mpi/topologies/topology.cpp
  ${generated}/bindings.cpp ${generated}/runtime/mpi/api.hpp ${mpi_h})
add_subdirectory(mpi/rma)
add_subdirectory(mpi/datatypes)
add_subdirectory(mpi/io)
runtime_library(berth_runtime ${CMAKE_CURRENT_SOURCE_DIR}/mpi/exports.map OUTPUT_NAME mpich SOVERSION 12)

# MPICH's name for the library everywhere but on Debian.
add_custom_command(TARGET berth_runtime POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpich.so.12 ${PROJECT_BINARY_DIR}/lib/libmpi.so.12)

add_subdirectory(mpi/fortran)
add_subdirectory(mpi/linking)
add_subdirectory(shmem)
