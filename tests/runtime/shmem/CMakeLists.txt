add_executable(shmem_tests
  access_test.cpp collectives_test.cpp heap_test.cpp main.cpp members_test.cpp teams_test.cpp threads_test.cpp)
target_include_directories(shmem_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shmem_tests PRIVATE berth_shmem doctest::doctest Threads::Threads)
target_compile_options(shmem_tests PRIVATE ${test_optimisation})

# In C, for the generic forms.
foreach(source
    generic.c levels.c misuse.c with_mpi.c
    ${PROJECT_SOURCE_DIR}/contrib/examples/teams.c ${PROJECT_SOURCE_DIR}/tests/bench/shmem_workloads.c)
  cmake_path(GET source STEM program)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE berth_shmem berth_runtime)
endforeach()

function(shmem_test name pes)
  add_test(NAME shmem.${name} COMMAND env ${ARGN} ${PROJECT_BINARY_DIR}/bin/oshrun -np ${pes} $<TARGET_FILE:shmem_tests>)
  set_tests_properties(shmem.${name} PROPERTIES TIMEOUT 600)
endfunction()
foreach(pes 1 2 7)
  shmem_test(${pes}_pes ${pes})
endforeach()
shmem_test(level_3 16 SHMEM_ENABLE_TEAM_OPT=1 SHMEM_TEAM_OPT_LEVEL=3)
shmem_test(with_threads 3 WITH_THREADS=1)
