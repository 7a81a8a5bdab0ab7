set(shm_sources collective_region.cpp endpoint.cpp fastboxes.cpp locality_tree.cpp long_packets.cpp
  memory_exchange.cpp segment.cpp send_pool.cpp shared_memory.cpp store_choice.cpp wait_policy.cpp wakeup.cpp)
list(TRANSFORM shm_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/transport/shm/)
set(other_sources mpi/messages/flow_control.cpp transport/network/network.cpp transport/network/shared_driver.cpp
  transport/ofi/networks.cpp transport/ofi/provider_settings.cpp transport/remote/engine.cpp transport/remote/layout.cpp
  transport/remote/origin.cpp transport/remote/target.cpp)
list(TRANSFORM other_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_executable(transport_tests
  ../mpi/flow_control_test.cpp endpoint_test.cpp locality_tree_test.cpp network_test.cpp
  offers_test.cpp remote_test.cpp ring_test.cpp shm_test.cpp ${shm_sources} ${other_sources})
target_link_libraries(transport_tests PRIVATE test_main Threads::Threads)
# ThreadSanitizer does not run under an emulator.
if(NOT BERTH_SANITIZERS AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(transport_tests PRIVATE -fsanitize=thread -O1)
  target_link_options(transport_tests PRIVATE -fsanitize=thread)
endif()
add_test(NAME unit.transport COMMAND transport_tests)
set_tests_properties(unit.transport PROPERTIES TIMEOUT 300)
