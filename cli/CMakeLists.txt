add_library(berth_cli STATIC
  agent.cpp bsub.cpp compilers.cpp doctor.cpp down.cpp hook.cpp jdl.cpp place.cpp policy.cpp probe.cpp
  queue.cpp sched.cpp shellenv.cpp simulate.cpp tmrsh.cpp up.cpp wait.cpp why.cpp
  common/calendar.cpp common/command_line.cpp common/job_actions.cpp common/job_views.cpp
  common/site_files.cpp
  maui/canceljob.cpp maui/checkjob.cpp maui/maui_text.cpp maui/reservations.cpp maui/showq.cpp maui/showstart.cpp
  mpirun/lsf_type.cpp mpirun/mpirun.cpp mpirun/node_commands.cpp mpirun/options.cpp
  pbs/attribute_options.cpp pbs/full_status.cpp pbs/interactive.cpp pbs/job_options.cpp pbs/job_script.cpp
  pbs/pbsdsh.cpp pbs/pbsnodes.cpp pbs/qalter.cpp pbs/qdel.cpp pbs/qhold.cpp pbs/qrun.cpp pbs/qsig.cpp
  pbs/dialect.cpp pbs/qmove.cpp pbs/qorder.cpp pbs/qrerun.cpp pbs/qselect.cpp
  pbs/qstat.cpp pbs/qsub.cpp pbs/status_tables.cpp pbs/stream_option.cpp
  setup/changes.cpp setup/checks.cpp setup/installation.cpp setup/setup.cpp setup/slurm_files.cpp
  setup/torque_checks.cpp setup/torque_files.cpp setup/undo.cpp
  status/serve.cpp status/top.cpp)
target_link_libraries(berth_cli PUBLIC berth_queue berth_launch berth_jdl berth_pbs_mom_plugin PRIVATE Boost::program_options)
target_compile_definitions(berth_cli PUBLIC BERTH_VERSION="${PROJECT_VERSION}")

# One program, which goes by the name that it is called by.
add_executable(berth main.cpp)
target_link_libraries(berth PRIVATE berth_cli)
if(BERTH_SANITIZERS)
  # Relocating the sanitizers' records would be most of each start.
  target_link_options(berth PRIVATE -no-pie)
else()
  target_link_options(berth PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
set_target_properties(berth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(name
    pbsdsh pbsnodes qalter qdel qhold qmove qorder qrerun qrls qrun qselect qsig qstat qsub
    canceljob checkjob msub releaseres setres showq showres showstart
    bsub mpic++ mpicc mpicxx mpiexec mpif77 mpif90 mpifort mpirun mpirun.lsf oshc++ oshcc oshrun)
  add_custom_command(TARGET berth POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink berth ${PROJECT_BINARY_DIR}/bin/${name})
endforeach()
add_custom_command(TARGET berth POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../bin/berth ${PROJECT_BINARY_DIR}/lib/tmrsh)

add_executable(berth-http status/http_main.cpp)
target_link_libraries(berth-http PRIVATE berth_queue PkgConfig::httplib)
set_target_properties(berth-http PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
