add_library(berth_base STATIC
  arguments.cpp connection.cpp database.cpp environment.cpp error.cpp event_loop.cpp fd.cpp files.cpp forked_task.cpp
  host_pattern.cpp message.cpp process.cpp process_tree.cpp signals.cpp tcp.cpp text.cpp time.cpp unix_socket.cpp
  users.cpp)
target_include_directories(berth_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(berth_base PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json Boost::headers PRIVATE ${SQLite3_LIBRARIES})
target_include_directories(berth_base SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
