add_library(berth_launch STATIC
  console.cpp deadlock_detector.cpp foreign.cpp foreign_launchers.cpp hosts.cpp line_merger.cpp linkage.cpp listener.cpp
  node_launchers.cpp plan.cpp singleton_guard.cpp starter.cpp statistics.cpp supervisor.cpp
  node/adapter_figures.cpp node/binding.cpp node/connect_back.cpp node/launcher.cpp node/output_relay.cpp
  node/pmi_server.cpp node/rank_descriptors.cpp node/rank_records.cpp
  protocol/program.cpp)
target_link_libraries(berth_launch PUBLIC berth_managers berth_maui_policy)
