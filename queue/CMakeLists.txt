add_library(berth_queue STATIC
  cluster_dashboard.cpp cluster_engine.cpp dependency.cpp job.cpp job_environment.cpp job_id.cpp job_mail.cpp
  job_scheduling.cpp path_variables.cpp site_sources.cpp
  engines/open_engine.cpp
  engines/embedded/client.cpp engines/embedded/home.cpp engines/embedded/queue_config.cpp
  engines/embedded/records.cpp engines/embedded/store.cpp
  engines/slurm/batch_script.cpp engines/slurm/engine.cpp engines/slurm/geometry.cpp
  engines/slurm/listings.cpp engines/slurm/stream_files.cpp engines/slurm/submission.cpp
  engines/torque/attribute_checks.cpp engines/torque/engine.cpp engines/torque/server_rules.cpp
  engines/torque/snapshot.cpp engines/torque/tracked_schedule.cpp
  sched/connection_probes.cpp sched/cycle_timer.cpp sched/deferrals.cpp sched/dry_run.cpp sched/early_signals.cpp
  sched/job_comments.cpp sched/job_starts.cpp sched/schedule_loader.cpp sched/scheduler.cpp
  sched/server_calls.cpp sched/server_listener.cpp sched/usage_log.cpp
  server/array_progress.cpp server/dependency_tracker.cpp server/dispatcher.cpp server/job_limits.cpp server/job_table.cpp
  server/node_pool.cpp server/requests.cpp server/server.cpp server/service_jobs.cpp
  server/service_listings.cpp server/service_site.cpp server/shepherd.cpp server/stored_jobs.cpp)
target_link_libraries(berth_queue PUBLIC berth_maui_policy berth_managers)
