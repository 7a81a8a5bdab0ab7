#pragma once

#include <functional>
#include <map>
#include <string>

#include "launch/rank_map.hpp"

// The table of other MPIs' launchers: lines of a type and a command with {placeholders}.
namespace berth::launch {

using LauncherTable = std::map<std::string, Arguments>;

// Adds the text's lines to `table`. A line replaces an earlier one for the same type.
LauncherTable parse_launchers(std::string_view text, const std::string& file, LauncherTable table = {});
// Reads the built-in table, and then the site's file over it.
LauncherTable read_launchers();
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
  std::vector<ForeignOption> options;
  bool label = false;
  // This machine has more ranks than CPUs.
  bool oversubscribed = false;
  // Makes a file with this text, and gives its path.
  std::function<std::string(const std::string&)> make_file;
};

// Whether the pattern has an {options:NAME} for one of the launchers that know the option.
bool passes_on(const Arguments& pattern, const ForeignOption& option);

Arguments fill_in(const Arguments& pattern, const ForeignLaunch& launch);

}  // namespace berth::launch
