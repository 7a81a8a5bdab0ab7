add_library(berth_resources STATIC
  consumables.cpp context_rule.cpp memory_size.cpp)
target_link_libraries(berth_resources PUBLIC berth_base)
