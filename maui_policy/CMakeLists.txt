file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(berth_maui_policy STATIC ${sources})
target_link_libraries(berth_maui_policy PUBLIC berth_resources)
