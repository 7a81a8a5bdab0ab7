add_library(berth_resources STATIC
  context_rule.cpp memory_size.cpp)
target_link_libraries(berth_resources PUBLIC berth_base)
