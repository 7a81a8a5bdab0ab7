add_library(berth_jdl STATIC
  blah.cpp ce_requirements.cpp document.cpp geometry.cpp job_request.cpp job_wrapper.cpp parameters.cpp
  parser.cpp sandboxes.cpp scanner.cpp spelling.cpp)
target_link_libraries(berth_jdl PUBLIC berth_maui_policy)
