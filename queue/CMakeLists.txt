file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(berth_queue STATIC ${sources})
target_link_libraries(berth_queue PUBLIC berth_maui_policy berth_managers)
