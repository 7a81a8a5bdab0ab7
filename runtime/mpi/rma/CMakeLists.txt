target_sources(berth_runtime PRIVATE
  access.cpp communication.cpp epochs.cpp memory_route.cpp message_route.cpp window.cpp window_server.cpp)
