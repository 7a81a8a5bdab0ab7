add_library(berth_nodeagent STATIC
  adapter.cpp agent.cpp checks.cpp cores.cpp grant.cpp grant_environment.cpp ledger.cpp probe.cpp step.cpp verbs.cpp
  pinned_cores.cpp
  launch/adapter_figures.cpp launch/binding.cpp launch/connect_back.cpp launch/launcher.cpp launch/output_relay.cpp
  launch/pmi_server.cpp launch/program.cpp launch/rank_descriptors.cpp launch/rank_records.cpp
  cluster/admission.cpp cluster/configured_managers.cpp
  cluster/context_report.cpp cluster/grant_file.cpp cluster/site_file.cpp cluster/slurm_client.cpp
  cluster/slurm_conf.cpp cluster/slurm_hooks.cpp cluster/task_manager.cpp
  cluster/torque_client.cpp cluster/torque_library.cpp
  status/board.cpp status/figures.cpp status/page.cpp status/terminal.cpp)
target_link_libraries(berth_nodeagent PUBLIC berth_tempdirs PRIVATE PkgConfig::hwloc)
target_include_directories(berth_nodeagent SYSTEM PRIVATE ${ibverbs_INCLUDE_DIRS})
