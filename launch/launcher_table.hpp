#pragma once

#include <functional>
#include <map>
#include <string>

#include "launch/plan.hpp"

// The table of other MPIs' launchers: lines of a type and a command with {placeholders}.
namespace berth::launch {

using Launchers = std::map<std::string, Arguments>;

// Lays the text's lines over `table`.
Launchers parse_launchers(std::string_view text, const std::string& file, Launchers table = {});
// The built-in ones, then the site's.
Launchers read_launchers();
std::filesystem::path site_launchers_file();

// What the placeholders stand for, in the whole job or in one of its programs.
struct LaunchValues {
  // In the order of the ranks, so a host may be repeated.
  std::vector<Host> hosts;
  Arguments program;
};
struct ForeignLaunch {
  std::vector<LaunchValues> programs;
  std::vector<std::string> exported;
  bool label = false;
  // This machine has more ranks than CPUs.
  bool crowded = false;
  // Makes a file with this text, and gives its path.
  std::function<std::string(const std::string&)> make_file;
};

Arguments fill_in(const Arguments& pattern, const ForeignLaunch& launch);

}  // namespace berth::launch
