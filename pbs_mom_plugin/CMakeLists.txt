add_library(berth_pbs_mom_plugin STATIC prologue.cpp)
target_link_libraries(berth_pbs_mom_plugin PUBLIC berth_managers)

# It lives inside pbs_mom, so it links none of berth.
add_library(resource_plugin SHARED resource_plugin.cpp)
set_target_properties(resource_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(resource_plugin PUBLIC ${PROJECT_SOURCE_DIR})
