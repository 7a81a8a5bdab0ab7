target_sources(berth_runtime PRIVATE
  access.cpp file.cpp file_errors.cpp file_hints.cpp positions.cpp posix_file.cpp representation.cpp shared_pointer.cpp
  transfers.cpp two_phase.cpp view.cpp)
