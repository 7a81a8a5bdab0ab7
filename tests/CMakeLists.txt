find_package(doctest REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(test_main PUBLIC BERTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Optimising a test's own code fully would take far longer than running it.
set(test_optimisation $<$<CONFIG:Release>:-Og>)
target_compile_options(test_main PUBLIC ${test_optimisation})

# This test traces a child, and QEMU's emulation of one process has no ptrace.
if(CMAKE_CROSSCOMPILING)
  set(cases_left_out --source-file-exclude=*ledger_model_test.cpp)
endif()

# A folder's tests link all of that folder, and only what it may use.
function(unit_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_main $<LINK_LIBRARY:WHOLE_ARCHIVE,berth_${folder}>)
  add_test(NAME unit.${folder} COMMAND ${folder}_tests ${cases_left_out})
  set_tests_properties(unit.${folder} PROPERTIES TIMEOUT 300)
endfunction()

foreach(folder base maui_policy jdl tempdirs nodeagent managers launch queue cli)
  unit_tests(${folder})
endforeach()

# The other tests run berth's commands and compilers, which a cross build cannot.
if(CMAKE_CROSSCOMPILING)
  add_subdirectory(runtime/transport)
  return()
endif()

add_subdirectory(fuzz)
add_subdirectory(runtime/transport)
add_subdirectory(runtime)
add_subdirectory(runtime/fortran)
add_subdirectory(runtime/shmem)

add_executable(cycle_bench bench/cycle.cpp)
target_link_libraries(cycle_bench PRIVATE berth_maui_policy)

add_library(torque_stand_in SHARED torque/stand_in_library.cpp)
set_target_properties(torque_stand_in PROPERTIES OUTPUT_NAME torque SOVERSION 2)
add_executable(plugin_host torque/plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE resource_plugin)

add_library(openpbs_stand_in SHARED openpbs/stand_in_library.cpp)
set_target_properties(openpbs_stand_in PROPERTIES OUTPUT_NAME pbs SOVERSION 0)

add_library(nvml_stand_in SHARED gpu/stand_in_nvml.c)
set_target_properties(nvml_stand_in PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/nvml)

# Only a build that lacks an optional part links these. Compiling them here keeps them in step with their headers.
add_library(left_out_parts OBJECT ${PROJECT_SOURCE_DIR}/nodeagent/verbs_left_out.cpp
  ${PROJECT_SOURCE_DIR}/runtime/transport/ofi/left_out.cpp ${PROJECT_SOURCE_DIR}/runtime/transport/psm/left_out.cpp)
target_include_directories(left_out_parts PRIVATE ${PROJECT_SOURCE_DIR})

set(scripts
  accounting administration torque_administration
  adapters agent arrays backlog binding bsub cleanup commands dynamic_processes faults interactive jdl job_control job_limits ledger listings lone_ranks
  main_job mpirun mpirun_options neighbours network network_faults openpbs_stand_in pbs_pro place qsub queue resources rootless saved_files
  scheduling shared_queue shmem simulate site_files slurm slurm_binding slurm_releases slurm_resources ssh_tree status status_page torque)
if(NOT BERTH_SANITIZERS)
  # Sanitizers would add nothing to these, or do not work with what they set.
  list(APPEND scripts containers docs docs_as_root late_ranks limits model package shared_queue_storm source_checks stacks storms systemd valgrind verbs)
  # These load the library into programs that were built without sanitizers.
  list(APPEND scripts abi build_systems debian_programs fortran hdf5 launchers newer_libfabric newer_mpis openmpi_programs pmix psm psm_transport quickstart)

  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND scripts old_kernel)
    add_executable(old_kernel support/old_kernel.c)
    target_compile_definitions(old_kernel PRIVATE _GNU_SOURCE)
  endif()

  add_executable(open_endpoint psm/open_endpoint.c psm/stand_in_device.c
    ${PROJECT_SOURCE_DIR}/runtime/transport/psm/aligned_allocator.c)
  target_compile_definitions(open_endpoint PRIVATE _GNU_SOURCE)
  target_link_libraries(open_endpoint PRIVATE psm_infinipath)
  set_target_properties(open_endpoint PROPERTIES ENABLE_EXPORTS ON)
  add_library(stand_in_device MODULE psm/stand_in_device.c)
  target_compile_definitions(stand_in_device PRIVATE _GNU_SOURCE)
endif()
if(DEFINED ENV{BERTH_TEST_OPENPBS_PREFIX})
  list(APPEND scripts openpbs)
endif()
foreach(script ${scripts})
  add_test(NAME e2e.${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/e2e/${script}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(e2e.${script} PROPERTIES TIMEOUT 600)
  if(NOT BERTH_NO_SKIPS)
    set_tests_properties(e2e.${script} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
