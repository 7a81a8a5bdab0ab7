#pragma once

#include <cstddef>
#include <string>

namespace berth::runtime::shmem {

inline constexpr int highest_level = 3;

// What the environment asks for.
struct Settings {
  std::size_t heap_size = std::size_t{1} << 30;
  bool team_levels = false;
  int default_level = 0;
  bool show_version = false;
  bool show_info = false;
  bool debug = false;
  // What is wrong with the environment, or "". The job starts anyway, so that every PE can report it.
  std::string fault;
};

Settings read_settings();
// Returns the text that SHMEM_INFO prints.
std::string describe(const Settings& settings);

}  // namespace berth::runtime::shmem
