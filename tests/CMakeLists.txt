find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC BERTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A folder's tests link all of that folder, and only what it may use. So a wrong-way dependency fails here.
function(unit_tests folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  add_executable(${folder}_tests ${ARGN})
  target_link_libraries(${folder}_tests PRIVATE test_main $<LINK_LIBRARY:WHOLE_ARCHIVE,berth_${folder}>)
  add_test(NAME unit.${folder} COMMAND ${folder}_tests)
  set_tests_properties(unit.${folder} PROPERTIES TIMEOUT 300)
endfunction()

unit_tests(base database_test.cpp event_loop_test.cpp process_test.cpp text_test.cpp)
unit_tests(maui_policy
  explain_test.cpp lsf_test.cpp maui_config_test.cpp nodes_file_test.cpp placement_test.cpp placement_property_test.cpp
  request_test.cpp)
unit_tests(jdl blah_test.cpp parser_test.cpp request_test.cpp)
unit_tests(tempdirs tempdir_test.cpp)
unit_tests(nodeagent
  agent_test.cpp cluster_test.cpp grant_environment_test.cpp grant_test.cpp ledger_model_test.cpp step_test.cpp)
unit_tests(queue
  cycle_test.cpp cycle_property_test.cpp job_test.cpp simulation_test.cpp slurm_test.cpp store_test.cpp
  stored_formats_test.cpp torque_test.cpp)
unit_tests(cli calendar_test.cpp hosts_test.cpp lines_test.cpp plan_test.cpp progress_test.cpp qsub_test.cpp)

add_subdirectory(fuzz)
add_subdirectory(runtime)
add_subdirectory(runtime/fortran)
add_subdirectory(runtime/shmem)

add_executable(cycle_bench bench/cycle.cpp)
target_link_libraries(cycle_bench PRIVATE berth_queue)

add_library(torque_stand_in SHARED torque/stand_in_library.cpp)
set_target_properties(torque_stand_in PROPERTIES OUTPUT_NAME torque SOVERSION 2)
add_executable(plugin_host torque/plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE resource_plugin)

set(scripts
  adapters agent arrays bsub cleanup commands faults interactive jdl job_control ledger listings lone_ranks main_job
  mpirun mpirun_options neighbours network network_faults place qsub queue rootless saved_files scheduling shmem simulate
  site_files slurm slurm_binding slurm_releases status torque)
if(NOT BERTH_SANITIZERS)
  # Sanitizers would add nothing to these, or do not work with what they set.
  list(APPEND scripts containers docs late_ranks limits model package storms valgrind)
  # These load the library into programs that were built without sanitizers.
  list(APPEND scripts abi build_systems debian_programs fortran hdf5 launchers psm psm_transport quickstart)

  add_executable(open_endpoint psm/open_endpoint.c psm/stand_in_device.c
    ${PROJECT_SOURCE_DIR}/runtime/transport/psm/aligned_allocator.c)
  target_compile_definitions(open_endpoint PRIVATE _GNU_SOURCE)
  target_link_libraries(open_endpoint PRIVATE psm_infinipath)
  set_target_properties(open_endpoint PROPERTIES ENABLE_EXPORTS ON)
  add_library(stand_in_device MODULE psm/stand_in_device.c)
  target_compile_definitions(stand_in_device PRIVATE _GNU_SOURCE)
endif()
foreach(script ${scripts})
  add_test(NAME e2e.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/e2e/${script}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(e2e.${script} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
