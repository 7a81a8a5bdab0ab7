add_library(berth_nodeagent STATIC
  adapter.cpp affinity.cpp agent.cpp amd_gpus.cpp cgroup.cpp cgroup_files.cpp checks.cpp cpu_list.cpp device_filter.cpp
  gpu.cpp grant.cpp grant_environment.cpp job_cgroup.cpp job_container.cpp job_step.cpp ledger.cpp network_choice.cpp
  pinned_cores.cpp probe.cpp process_memory.cpp topology.cpp
  status/dashboard.cpp status/dashboard_json.cpp status/metrics.cpp status/page.cpp status/terminal.cpp)
target_link_libraries(berth_nodeagent PUBLIC berth_resources berth_tempdirs PRIVATE PkgConfig::hwloc)
if(BERTH_HAS_VERBS)
  target_sources(berth_nodeagent PRIVATE verbs.cpp)
  target_include_directories(berth_nodeagent SYSTEM PRIVATE ${VERBS_INCLUDE_DIR})
else()
  target_sources(berth_nodeagent PRIVATE verbs_left_out.cpp)
endif()
