#include "managers/site_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

constexpr std::array<std::string_view, 3> manager_names = {"embedded", "torque", "slurm"};

struct SiteKey {
  std::string_view name;
  std::string SiteFile::*member;
  bool is_path = true;
};
constexpr auto site_keys = std::to_array<SiteKey>({{"prefix", &SiteFile::prefix},
                                                   {"config", &SiteFile::config},
                                                   {"policy", &SiteFile::policy, false},
                                                   {"state", &SiteFile::state},
                                                   {"scratch", &SiteFile::scratch},
                                                   {"sysfs", &SiteFile::sysfs},
                                                   {"torque_home", &SiteFile::torque_home},
                                                   {"slurm_conf", &SiteFile::slurm_conf}});

void apply_site_key(SiteFile& site, const std::string& name, std::string_view value) {
  if (name == "engine") {
    const auto manager = find_enum<Manager>(manager_names, value);
    if (!manager)
      throw Error(fmt::format("the engine {} is not supported.", quote(value)),
                  "Use torque, slurm or embedded.");
    site.manager = *manager;
    return;
  }
  const auto* const key = std::ranges::find(site_keys, name, &SiteKey::name);
  if (key == site_keys.end())
    throw Error(fmt::format("the setting {} is not supported.", quote(name)),
                "`berth setup` writes this file.");
  if (key->is_path && !value.starts_with('/'))
    throw Error(fmt::format("{} is {}.", name, quote(value)), "Give an absolute path.");
  site.*key->member = value;
}

}  // namespace

std::string_view to_string(Manager manager) { return manager_names[static_cast<std::size_t>(manager)]; }

std::optional<std::filesystem::path> SiteFile::find_command(std::string_view name) const {
  const std::string search = prefix.empty() ? variable("PATH").value_or("") + ":/usr/local/bin:/usr/bin"
                                            : fmt::format("{0}/bin:{0}/sbin", prefix);
  for (const std::filesystem::path directory : split(search, ':')) {
    std::filesystem::path file = directory / name;
    std::error_code absent;
    if (directory.is_absolute() && ::access(file.c_str(), X_OK) == 0 &&
        std::filesystem::canonical(file, absent).filename() != "berth")
      return file;
  }
  return std::nullopt;
}

std::filesystem::path SiteFile::command(std::string_view name) const {
  if (const auto file = find_command(name)) return *file;
  throw Error(fmt::format("there is no {} in {}.", name, prefix.empty() ? "PATH" : prefix),
              fmt::format("Name the directory that holds its bin with `berth setup {} --prefix`.",
                          to_string(manager)));
}

SiteFile parse_site_file(std::string_view text, const std::string& file) {
  SiteFile site;
  std::set<std::string> seen;
  for (const Line& line : content_lines(text)) {
    at_position({file, line.number}, [&] {
      const auto [name, value] = split_assignment(line.text);
      if (!value) throw Error(fmt::format("{} has no value.", quote(name)), "Write NAME = VALUE.");
      if (!seen.insert(lower_case(name)).second)
        throw Error(fmt::format("{} is given twice.", quote(name)), "Keep one of the lines.");
      apply_site_key(site, lower_case(name), *value);
    });
  }
  return site;
}

std::string to_string(const SiteFile& site) {
  std::string text = fmt::format("engine = {}\n", to_string(site.manager));
  for (const SiteKey& key : site_keys) {
    if (site.*key.member != SiteFile{}.*key.member)
      text += fmt::format("{} = {}\n", key.name, site.*key.member);
  }
  return text;
}

SiteFile read_site_file(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? parse_site_file(read_file(file), file) : SiteFile{};
}

SiteFile site_of_hooks() {
  return read_site_file(std::filesystem::exists(system_site_file) ? system_site_file : undone_site_file);
}

std::filesystem::path site_file_path() { return variable("BERTH_SITE").value_or(system_site_file); }

SiteFile this_site() {
  if (variable("BERTH_ENGINE") == "embedded") return {};
  const auto named = variable("BERTH_SITE");
  return named ? parse_site_file(read_file(*named), *named) : read_site_file(system_site_file);
}

bool site_is_named() {
  return variable("BERTH_ENGINE") == "embedded" || variable("BERTH_SITE") ||
         std::filesystem::exists(system_site_file);
}

void use_ledger_of(const SiteFile& site) {
  ::setenv("BERTH_HOME", site.state.c_str(), 0);
  ::setenv("BERTH_SCRATCH", site.scratch.empty() ? "/tmp" : site.scratch.c_str(), 0);
  ::setenv("BERTH_SYSFS", site.sysfs.c_str(), 0);
}

void use_site_ledger() {
  if (::geteuid() != 0) return;
  if (const SiteFile site = this_site(); site.manager != Manager::embedded) use_ledger_of(site);
}

}  // namespace berth
