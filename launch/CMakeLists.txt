add_library(berth_launch STATIC
  console.cpp context_handshake.cpp exit_policy.cpp deadlock_detector.cpp elf_file.cpp foreign_mpi.cpp
  launcher_table.cpp hosts.cpp line_merger.cpp linkage.cpp listener.cpp
  launcher_connections.cpp pmi_barrier.cpp rank_map.cpp singleton_guard.cpp ssh_tree.cpp stack_collector.cpp starter.cpp
  starting_commands.cpp statistics.cpp supervisor.cpp time_tables.cpp
  node/adapter_counters.cpp node/binder.cpp node/connect_back.cpp node/cpu_assignment.cpp
  node/node_launcher.cpp node/output_relay.cpp
  node/pmi_server.cpp node/rank_command.cpp node/rank_descriptors.cpp node/rank_records.cpp
  node/stacks/call_site.cpp node/stacks/stack_reader.cpp node/stacks/stack_text.cpp node/stacks/symbols.cpp
  node/stacks/tracing.cpp node/stacks/unwinder.cpp
  protocol/binding.cpp protocol/program.cpp)
# Only its headers: the library is loaded when a stack is read.
target_include_directories(berth_launch SYSTEM PRIVATE ${libdw_INCLUDE_DIRS})
target_link_libraries(berth_launch PUBLIC berth_managers berth_maui_policy)
