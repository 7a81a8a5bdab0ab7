add_library(berth-psm-allocator MODULE transport/psm/aligned_allocator.c)
set_target_properties(berth-psm-allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# What the MPI and OpenSHMEM libraries each have inside.
add_library(berth_transport OBJECT
  transport/shm/collective_region.cpp transport/shm/direct_copy.cpp transport/shm/endpoint.cpp
  transport/shm/fastboxes.cpp transport/shm/locality_tree.cpp transport/shm/long_packets.cpp
  transport/shm/memory_exchange.cpp transport/shm/segment.cpp transport/shm/send_pool.cpp
  transport/shm/shared_allocations.cpp transport/shm/shared_memory.cpp
  transport/shm/store_choice.cpp transport/shm/wait_policy.cpp transport/shm/wakeup.cpp
  transport/network/network.cpp transport/network/shared_driver.cpp
  transport/ofi/networks.cpp transport/ofi/provider_settings.cpp
  transport/remote/engine.cpp transport/remote/layout.cpp transport/remote/origin.cpp transport/remote/target.cpp
  bootstrap/choose_driver.cpp
  bootstrap/crash_handler.cpp bootstrap/join_machine.cpp bootstrap/launcher_support.cpp bootstrap/machines.cpp
  bootstrap/pmi1_connection.cpp bootstrap/pmi_client.cpp bootstrap/pmix_connection.cpp
  bootstrap/process.cpp bootstrap/record_mapping.cpp)
target_include_directories(berth_transport PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(berth_transport SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
if(BERTH_HAS_LIBFABRIC)
  target_sources(berth_transport PRIVATE transport/ofi/fabric.cpp transport/ofi/ofi_driver.cpp)
  target_include_directories(berth_transport SYSTEM PRIVATE ${FABRIC_INCLUDE_DIR})
else()
  target_sources(berth_transport PRIVATE transport/ofi/left_out.cpp)
endif()
if(BERTH_HAS_PSM)
  target_sources(berth_transport PRIVATE transport/psm/psm_driver.cpp)
  target_include_directories(berth_transport SYSTEM PRIVATE ${PSM_INCLUDE_DIR})
else()
  target_sources(berth_transport PRIVATE transport/psm/left_out.cpp)
endif()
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

add_executable(berth-show-network bootstrap/show_network.cpp)
target_link_libraries(berth-show-network PRIVATE berth_transport)
set_target_properties(berth-show-network PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

function(runtime_library target exports)
  target_link_libraries(${target} PRIVATE berth_transport)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports} CXX_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ON ${ARGN})
endfunction()

add_subdirectory(mpi)
add_subdirectory(shmem)
