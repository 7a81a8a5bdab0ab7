# Standard MPI only, so that e2e/abi.sh can run the same binary on MPICH, and so check the tests.
set(mpi_3_tests
  mpi/collectives_test.cpp mpi/communicators_test.cpp mpi/datatypes_test.cpp mpi/errors_test.cpp mpi/files_test.cpp
  mpi/main.cpp mpi/point_to_point_test.cpp mpi/attributes_test.cpp mpi/deep_datatypes_test.cpp
  mpi/intercommunicators_test.cpp mpi/overlap_test.cpp mpi/profiling_layer.cpp mpi/threads_test.cpp
  mpi/topologies_test.cpp mpi/windows_test.cpp mpi/tools_test.cpp mpi/long_messages_test.cpp)
set(mpi_5_tests ${mpi_3_tests} mpi/newer_calls_test.cpp mpi/sessions_test.cpp)
function(mpi_test_program name library)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${library} doctest::doctest)
  target_compile_options(${name} PRIVATE ${test_optimisation})
endfunction()
mpi_test_program(mpi_tests berth_runtime ${mpi_5_tests})

# The same tests in the other two ABIs. Those in Open MPI's are compiled with its own header.
if(NOT BERTH_SANITIZERS)
  mpi_test_program(standard_abi_tests berth_runtime_standard ${mpi_5_tests})
  mpi_test_program(openmpi_abi_tests $<LINK_ONLY:berth_runtime_openmpi> ${mpi_3_tests})
  pkg_check_modules(openmpi REQUIRED ompi-c)
  target_include_directories(openmpi_abi_tests SYSTEM PRIVATE ${openmpi_INCLUDE_DIRS})
  target_compile_definitions(openmpi_abi_tests PRIVATE OMPI_SKIP_MPICXX)
  # The lint has read these sources already.
  set_target_properties(standard_abi_tests openmpi_abi_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF COMPILE_OPTIONS -O0)
endif()

foreach(source misbehave.cpp mpi/mixed.cpp mpi/no_system_calls.cpp program_number.cpp traffic.cpp)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE berth_runtime)
endforeach()

add_executable(identify identify.c)
target_link_libraries(identify PRIVATE berth_runtime)

foreach(program absent_peer absent_target stopped_target)
  add_executable(${program} mpi/${program}.c)
  target_link_libraries(${program} PRIVATE berth_runtime)
endforeach()

add_executable(crashes crashes.c)
target_compile_options(crashes PRIVATE -g)
target_link_libraries(crashes PRIVATE berth_runtime Threads::Threads)

mpi_test_program(flood berth_runtime mpi/flood.cpp)
mpi_test_program(dynamic berth_runtime mpi/dynamic.cpp)

add_executable(neighbours neighbours.c)
target_compile_definitions(neighbours PRIVATE _GNU_SOURCE)
target_link_libraries(neighbours PRIVATE berth_runtime)

add_executable(stranger transport/stranger.cpp)
target_link_libraries(stranger PRIVATE berth_transport berth_runtime berth_shmem)
# PSM's allocator is looked for beside the code that loads it.
add_custom_command(TARGET stranger POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:berth-psm-allocator> ${CMAKE_CURRENT_BINARY_DIR})

# Compiled here for the warnings and the lint. e2e/hdf5.sh builds it with MPICH.
find_path(PARALLEL_HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/mpich REQUIRED)
add_library(parallel_hdf5 OBJECT mpi/parallel_hdf5.c)
target_include_directories(parallel_hdf5 SYSTEM PRIVATE ${PARALLEL_HDF5_INCLUDE_DIR})
target_link_libraries(parallel_hdf5 PRIVATE berth_runtime)

foreach(name deadlock ring)
  add_executable(${name}_example ${PROJECT_SOURCE_DIR}/contrib/examples/${name}.c)
  target_link_libraries(${name}_example PRIVATE berth_runtime)
endforeach()

# Built here for the warnings and the lint. tests/bench/mpi builds it with each peer.
add_executable(workloads ${PROJECT_SOURCE_DIR}/tests/bench/workloads.c)
target_link_libraries(workloads PRIVATE berth_runtime)

function(mpi_test name)
  add_test(NAME mpi.${name} COMMAND ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES TIMEOUT 600)
endfunction()

set(mpirun ${PROJECT_BINARY_DIR}/bin/mpirun)
# Each side of the sizes at which the collectives change algorithm.
foreach(ranks 1 2 3 8 13)
  mpi_test(${ranks}_ranks ${mpirun} -np ${ranks} $<TARGET_FILE:mpi_tests>)
endforeach()
mpi_test(with_threads env WITH_THREADS=1 ${mpirun} -np 3 $<TARGET_FILE:mpi_tests>)
foreach(ranks 3 9)
  mpi_test(nonblocking_${ranks}_ranks env NONBLOCKING=1 ${mpirun} -np ${ranks} $<TARGET_FILE:mpi_tests>)
endforeach()
mpi_test(persistent_3_ranks env PERSISTENT=1 ${mpirun} -np 3 $<TARGET_FILE:mpi_tests> --source-file=*collectives*)
mpi_test(without_direct_copy env BERTH_DIRECT_COPY=0 ${mpirun} -np 3 $<TARGET_FILE:mpi_tests>)
# Rank 1 alone may not reach the others. With CPUs to spare, a receiver first asks for fragments.
mpi_test(with_one_sided_copy env BERTH_CPUS=3 ${mpirun} -np 3
  sh -c "BERTH_DIRECT_COPY=$((PMI_RANK != 1)) exec \"$0\"" $<TARGET_FILE:mpi_tests>)
mpi_test(absent_peer env BERTH_CPUS=2 ${mpirun} -np 2 $<TARGET_FILE:absent_peer>)
# No collective or window may count on a short send being buffered.
foreach(ranks 2 9)
  mpi_test(congested_${ranks}_ranks env CONGESTED=1 ${mpirun} -np ${ranks} $<TARGET_FILE:mpi_tests>)
endforeach()
# Any value of a threshold must give right results. The congested tests above have no eager sends.
foreach(value 0 1000000000)
  set(thresholds FEW_RANKS SHM_ROOTED_MIN SHM_FLAT_REDUCE_MAX SHM_PAIR_LIMIT SHM_ALLTOALL_LIMIT
    ALLGATHER_DIRECT_MIN ALLREDUCE_SCATTER_MIN DIRECT_COPY_MIN WINDOW_DIRECT_COPY_MIN)
  list(TRANSFORM thresholds REPLACE .+ BERTH_\\0=${value})
  mpi_test(thresholds_at_${value} env ${thresholds} ${mpirun} -np 3 $<TARGET_FILE:mpi_tests>)
endforeach()
# With a CPU for each rank, collectives by messages take rounds, pipelines and rings.
mpi_test(rounds env NONBLOCKING=1 BERTH_CPUS=1024 ${mpirun} -np 11 $<TARGET_FILE:mpi_tests> --source-file=*collectives*,*long*)
mpi_test(rounds_for_any_size env NONBLOCKING=1 BERTH_CPUS=1024 BERTH_FEW_RANKS=0 BERTH_ALLTOALL_BRUCK_MAX=1000000000
  BERTH_ALLGATHER_DIRECT_MIN=1000000000 BERTH_ALLREDUCE_SCATTER_MIN=1000000000 ${mpirun} -np 6 $<TARGET_FILE:mpi_tests>)
mpi_test(pipelines_for_any_size env CONGESTED=1 NONBLOCKING=1 BERTH_CPUS=1024 BERTH_PIPELINE_MIN=0
  ${mpirun} -np 5 $<TARGET_FILE:mpi_tests> --source-file=*collectives*,*long*)
# The ranks go round two sockets, each with one NUMA node and three caches.
foreach(form BLOCKING NONBLOCKING)
  string(TOLOWER ${form} name)
  mpi_test(deep_trees_${name} env ${form}=1 BERTH_CPUS=1024 ${mpirun} -np 21
    sh -c "BERTH_LOCALITY=$((PMI_RANK % 2)).0.$((PMI_RANK % 6)) exec \"$0\" --source-file=*collectives*" $<TARGET_FILE:mpi_tests>)
endforeach()
mpi_test(mixed_on_trees env BERTH_CPUS=1024 BERTH_SHM_FLAT_RANKS=2 ${mpirun} -np 12 $<TARGET_FILE:mixed> 1)
# Beyond 128 ranks, all-to-all uses shared memory only for the shortest blocks.
mpi_test(alltoall_130_ranks ${mpirun} -np 130 $<TARGET_FILE:mpi_tests> "--test-case=all-to-all on each side*")

if(BERTH_SANITIZERS)
  set(runs 2)
else()
  set(runs 10)
  foreach(abi standard openmpi)
    mpi_test(${abi}_abi env WITH_THREADS=1 ${mpirun} -np 3 $<TARGET_FILE:${abi}_abi_tests>)
    mpi_test(${abi}_abi_fast_paths ${mpirun} -np 2 $<TARGET_FILE:${abi}_abi_tests> --source-file=*point_to_point*)
  endforeach()
  mpi_test(no_system_calls ${mpirun} -np 2 $<TARGET_FILE:no_system_calls>)
  # It uses the trap flag of x86.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    mpi_test_program(cache_lines berth_runtime mpi/cache_lines.cpp)
    mpi_test(cache_lines_on_128_cores env BERTH_CPUS=128 ${mpirun} -np 128
      sh -c "BERTH_LOCALITY=$((PMI_RANK / 64)).$((PMI_RANK / 64)).$((PMI_RANK / 8)) exec \"$0\"" $<TARGET_FILE:cache_lines>)
  endif()
  # These measure memory, which a sanitizer multiplies.
  add_executable(large_job mpi/large_job.cpp)
  target_link_libraries(large_job PRIVATE berth_launch berth_runtime)
  mpi_test(start_on_4096_nodes $<TARGET_FILE:large_job>)
  mpi_test(flood_of_short_sends ${mpirun} -np 2 $<TARGET_FILE:flood> send 4)
  mpi_test(flood_from_many ${mpirun} -np 17 $<TARGET_FILE:flood> send 16384)
  mpi_test(flood_of_isends ${mpirun} -np 3 $<TARGET_FILE:flood> isend 4096)
  mpi_test(flood_of_gathers ${mpirun} -np 4 $<TARGET_FILE:flood> gather 1024)
  mpi_test(flood_of_accumulates env BERTH_DIRECT_COPY=0 ${mpirun} -np 2 $<TARGET_FILE:flood> accumulate 1048576)
endif()
foreach(ranks 5 8 16 64)
  mpi_test(mixed_${ranks}_ranks sh -ec "for seed in $(seq ${runs})\n do \"$@\" $seed $stop\n stop=stop\n done" sh
           ${mpirun} -np ${ranks} $<TARGET_FILE:mixed>)
endforeach()
