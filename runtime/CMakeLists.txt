set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(mpi_h ${PROJECT_BINARY_DIR}/include/mpi.h)
file(GLOB mpi_table CONFIGURE_DEPENDS mpi/*/api.txt)
add_custom_command(
  OUTPUT ${mpi_h} ${generated}/runtime/mpi/api.hpp ${generated}/bindings.cpp
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/mpi/bindings/generate_c.py
          ${mpi_h} ${generated}/runtime/mpi/api.hpp ${generated}/bindings.cpp
  DEPENDS mpi/bindings/generate_c.py mpi/bindings/table.py mpi/bindings/mpi.h.in ${mpi_table}
  COMMENT "Generating the MPI bindings")

# Only their headers: the libraries are loaded when a job spans machines.
find_path(FABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED)
find_path(PSM_INCLUDE_DIR psm_mq.h REQUIRED)

add_library(berth-psm-allocator MODULE transport/psm/aligned_allocator.c)
set_target_properties(berth-psm-allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What the MPI and OpenSHMEM libraries each have inside.
add_library(berth_transport OBJECT
  transport/shm/collective_region.cpp transport/shm/direct_copy.cpp transport/shm/endpoint.cpp
  transport/shm/memory_exchange.cpp transport/shm/segment.cpp transport/shm/shared_memory.cpp
  transport/shm/wait_policy.cpp transport/shm/wakeup.cpp
  transport/network/network.cpp transport/network/shared_driver.cpp
  transport/ofi/ofi_driver.cpp transport/ofi/provider.cpp
  transport/psm/psm_driver.cpp
  bootstrap/crash_handler.cpp bootstrap/join_machine.cpp bootstrap/launcher_support.cpp bootstrap/machines.cpp
  bootstrap/pmi1_connection.cpp bootstrap/pmi_client.cpp bootstrap/pmix_connection.cpp
  bootstrap/process.cpp bootstrap/record_mapping.cpp)
target_include_directories(berth_transport PUBLIC ${PROJECT_SOURCE_DIR} ${generated})
target_include_directories(berth_transport SYSTEM PRIVATE ${FABRIC_INCLUDE_DIR} ${PSM_INCLUDE_DIR} ${pmix_INCLUDE_DIRS})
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
  mpi/common/failure.cpp
  mpi/datatype_engine/data.cpp mpi/datatype_engine/datatype.cpp mpi/datatype_engine/predefined.cpp
  mpi/messages/deadlock_report.cpp mpi/messages/flow_control.cpp mpi/messages/matcher.cpp
  mpi/messages/network_channel.cpp mpi/messages/progress_engine.cpp mpi/messages/protocol.cpp
  mpi/messages/rendezvous.cpp mpi/messages/statistics.cpp mpi/messages/thread_waiters.cpp mpi/messages/transports.cpp
  mpi/core/attributes.cpp mpi/core/call_guard.cpp mpi/core/error_handlers.cpp mpi/core/group.cpp
  mpi/core/hierarchy.cpp mpi/core/info.cpp mpi/core/request.cpp mpi/core/send_buffer.cpp mpi/core/world.cpp
  mpi/attributes/caching.cpp
  mpi/info/info_objects.cpp
  mpi/environment/errors.cpp
  mpi/datatypes/build_type.cpp mpi/datatypes/constructors.cpp mpi/datatypes/external32.cpp mpi/datatypes/packing.cpp
  mpi/datatypes/queries.cpp
  mpi/point_to_point/buffered_send.cpp mpi/point_to_point/completion.cpp mpi/point_to_point/generalized_requests.cpp
  mpi/point_to_point/probes.cpp mpi/point_to_point/send_receive.cpp mpi/point_to_point/statuses.cpp
  mpi/collectives/schedule/blocks.cpp mpi/collectives/schedule/combiner.cpp mpi/collectives/schedule/schedule.cpp
  mpi/collectives/by_messages/direct_exchange.cpp mpi/collectives/by_messages/gather_bcast.cpp
  mpi/collectives/by_messages/knomial_tree.cpp mpi/collectives/by_messages/linear.cpp
  mpi/collectives/by_messages/recursive_doubling.cpp mpi/collectives/by_messages/reduce_scatter_allgather.cpp
  mpi/collectives/shm/allgather.cpp mpi/collectives/shm/alltoall.cpp mpi/collectives/shm/barrier.cpp
  mpi/collectives/shm/bcast.cpp mpi/collectives/shm/reduce_flat.cpp mpi/collectives/shm/reduce_ring.cpp
  mpi/collectives/shm/reduce_scatter_allgather.cpp
  mpi/collectives/compositions.cpp mpi/collectives/data_movement.cpp mpi/collectives/intercomm.cpp
  mpi/collectives/operations.cpp mpi/collectives/reductions.cpp mpi/collectives/selection.cpp
  mpi/collectives/share_memory.cpp
  mpi/communicators/accessors.cpp mpi/communicators/constructors.cpp mpi/communicators/groups.cpp
  mpi/topologies/graphs.cpp mpi/topologies/grids.cpp mpi/topologies/neighbour_collectives.cpp
  mpi/topologies/topology.cpp
  mpi/rma/access.cpp mpi/rma/communication.cpp mpi/rma/epochs.cpp mpi/rma/memory_route.cpp mpi/rma/message_route.cpp
  mpi/rma/window.cpp mpi/rma/window_server.cpp
  mpi/io/access.cpp mpi/io/file.cpp mpi/io/file_errors.cpp mpi/io/file_hints.cpp mpi/io/independent.cpp
  mpi/io/positions.cpp mpi/io/posix_file.cpp mpi/io/representation.cpp mpi/io/shared_pointer.cpp mpi/io/two_phase.cpp
  mpi/io/view.cpp
  mpi/initialization/init_finalize.cpp
  ${generated}/bindings.cpp ${generated}/runtime/mpi/api.hpp ${mpi_h})
runtime_library(berth_runtime ${CMAKE_CURRENT_SOURCE_DIR}/mpi/bindings/exports.map OUTPUT_NAME mpich SOVERSION 12)

# MPICH's name for the library everywhere but on Debian.
add_custom_command(TARGET berth_runtime POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpich.so.12 ${PROJECT_BINARY_DIR}/lib/libmpi.so.12)

add_subdirectory(mpi/fortran)
add_subdirectory(mpi/linking)
add_subdirectory(shmem)
