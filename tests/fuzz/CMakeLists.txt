add_library(fuzz_targets OBJECT fuzzer.cpp parsers.cpp protocols.cpp records.cpp)
target_link_libraries(fuzz_targets PUBLIC berth_cli)
# Without sanitizers they are there only for the lint.
set_target_properties(fuzz_targets PROPERTIES EXCLUDE_FROM_ALL ON)
if(NOT BERTH_SANITIZERS)
  return()
endif()

file(GLOB clang_libraries /usr/lib/llvm-*/lib/clang/*/lib/linux)
find_library(LIBFUZZER clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} HINTS ${clang_libraries} REQUIRED)
set(runtime ${PROJECT_SOURCE_DIR}/runtime)
add_executable(fuzzer ${runtime}/bootstrap/machines.cpp ${runtime}/bootstrap/pmi_client.cpp
  ${runtime}/bootstrap/pmi1_connection.cpp ${runtime}/bootstrap/pmix_connection.cpp ${runtime}/shmem/settings.cpp
  ${runtime}/transport/tcp/frame_stream.cpp ${runtime}/transport/tcp/sockets.cpp)
target_include_directories(fuzzer SYSTEM PRIVATE ${pmix_INCLUDE_DIRS})
target_link_libraries(fuzzer PRIVATE fuzz_targets ${LIBFUZZER} Threads::Threads)
# As for bin/berth, share is in the folder above.
set_target_properties(fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME fuzz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} -runs=400 -seed=1)
set_tests_properties(fuzz PROPERTIES TIMEOUT 600)
