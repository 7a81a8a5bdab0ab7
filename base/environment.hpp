#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment current_environment();
void replace_environment(const Environment& environment);

// An empty variable counts as unset.
std::optional<std::string> variable(const char* name);
std::optional<std::string> variable(const Environment& environment, std::string_view name);

// Puts `directory` first in a search path such as PATH.
void prepend_to_path(Environment& environment, const std::string& name,
                     const std::filesystem::path& directory);

// This machine's name, without its domain.
std::string host_name();
// Whether the name, with or without a domain, is this machine's or "localhost".
bool is_this_machine(std::string_view name);

struct PasswdEntry {
  std::string name;
  std::string home;
  std::string shell;
};
// The user's entry in the password database. A user without one is named by number.
const PasswdEntry& passwd_entry();
std::string group_name(gid_t id);
// Gives the name back if this process belongs to that group, and throws if not.
std::string checked_own_group(const std::string& name);

// Where state is kept: BERTH_HOME, or the user's XDG state directory.
std::filesystem::path berth_home();

// The running `berth` program, and the directory that holds its bin, lib and include.
std::filesystem::path berth_program();
std::filesystem::path install_prefix();

}  // namespace berth
