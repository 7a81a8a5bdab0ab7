add_library(berth_managers STATIC
  configured_managers.cpp context_report.cpp grant_file.cpp job_grants.cpp site_file.cpp task_environment.cpp
  slurm/client.cpp slurm/conf.cpp slurm/configless.cpp slurm/hooks.cpp
  openpbs/client.cpp openpbs/mom_hooks.cpp pbs/library.cpp pbs/status.cpp pbs/task_manager.cpp torque/client.cpp)
target_link_libraries(berth_managers PUBLIC berth_nodeagent)
