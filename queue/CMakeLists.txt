add_library(berth_queue STATIC
  cluster_board.cpp dependency.cpp engine.cpp job.cpp job_environment.cpp job_id.cpp job_mail.cpp job_scheduling.cpp
  path_variables.cpp
  scheduler/cycle.cpp scheduler/forecast.cpp scheduler/limits.cpp scheduler/reasons.cpp scheduler/replay.cpp
  scheduler/schedule.cpp scheduler/walk.cpp
  simulation/report.cpp simulation/simulate.cpp simulation/trace.cpp
  engines/embedded/client.cpp engines/embedded/dispatcher.cpp engines/embedded/home.cpp
  engines/embedded/node_pool.cpp engines/embedded/records.cpp engines/embedded/roster.cpp engines/embedded/server.cpp
  engines/embedded/service_jobs.cpp engines/embedded/service_listings.cpp engines/embedded/service_site.cpp
  engines/embedded/setup.cpp engines/embedded/shepherd.cpp engines/embedded/store.cpp engines/embedded/verbs.cpp
  engines/cluster_engine.cpp
  engines/slurm/batch_script.cpp engines/slurm/engine.cpp engines/slurm/geometry.cpp engines/slurm/listings.cpp
  engines/slurm/stream_files.cpp engines/slurm/submission.cpp
  engines/torque/attribute_checks.cpp engines/torque/connection_probes.cpp engines/torque/dry_run.cpp
  engines/torque/engine.cpp engines/torque/job_comments.cpp engines/torque/job_starts.cpp engines/torque/mirror.cpp
  engines/torque/scheduler.cpp engines/torque/server_calls.cpp engines/torque/server_rules.cpp
  engines/torque/setbacks.cpp engines/torque/survey.cpp engines/torque/usage.cpp)
target_link_libraries(berth_queue PUBLIC berth_maui_policy berth_nodeagent)
