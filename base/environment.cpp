#include "base/environment.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

void replace_environment(const Environment& environment) {
  ::clearenv();
  for (const auto& [name, value] : environment) ::setenv(name.c_str(), value.c_str(), 1);
}

std::optional<std::string> variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::string> variable(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  if (found == environment.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

void prepend_to_path(Environment& environment, const std::string& name,
                     const std::filesystem::path& directory) {
  std::string& path = environment[name];
  if (path.substr(0, path.find(':')) == directory.native()) return;
  path = path.empty() ? directory.native() : directory.native() + ":" + path;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> buffer{};
  if (::gethostname(buffer.data(), buffer.size() - 1) != 0) throw_errno("get this machine's name");
  const std::string name = buffer.data();
  return name.substr(0, name.find('.'));
}

bool is_this_machine(std::string_view name) {
  const std::string_view host = name.substr(0, name.find('.'));
  return same_ignoring_case(host, host_name()) || same_ignoring_case(host, "localhost") ||
         name == "127.0.0.1";
}

const PasswdEntry& passwd_entry() {
  static const PasswdEntry account = [] {
    const passwd* const entry = ::getpwuid(::geteuid());
    if (entry == nullptr) return PasswdEntry{std::to_string(::geteuid()), "/", "/bin/sh"};
    return PasswdEntry{entry->pw_name, entry->pw_dir, entry->pw_shell};
  }();
  return account;
}

std::string group_name(gid_t id) {
  const group* const entry = ::getgrgid(id);
  return entry != nullptr ? entry->gr_name : std::to_string(id);
}

std::string checked_own_group(const std::string& name) {
  const group* const entry = ::getgrnam(name.c_str());
  if (entry == nullptr || (entry->gr_gid != ::getegid() && ::group_member(entry->gr_gid) == 0))
    throw Error("you are not in the group " + quote(name) + ".", "`groups` lists yours.");
  return name;
}

std::filesystem::path berth_home() {
  if (const auto home = variable("BERTH_HOME")) return std::filesystem::absolute(*home);
  if (const auto state = variable("XDG_STATE_HOME")) return std::filesystem::absolute(*state) / "berth";
  if (const auto home = variable("HOME")) return std::filesystem::absolute(*home) / ".local/state/berth";
  throw Error("neither BERTH_HOME nor HOME is set.", "Set BERTH_HOME to a directory for berth's state.");
}

std::filesystem::path berth_program() {
  // The path is read once and kept, because the link reads "berth (deleted)" after an upgrade.
  static const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
  return program;
}

std::filesystem::path install_prefix() { return berth_program().parent_path().parent_path(); }

}  // namespace berth
