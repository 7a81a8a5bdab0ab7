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

// In the order of the enum.
constexpr auto all_manager_traits = std::to_array<ManagerTraits>({
    {"embedded", "the embedded queue", false, "PBS_JOBID", "", ""},
    {"local", "the shared queue", false, "PBS_JOBID", "", ""},
    {"torque", "Torque", true, "PBS_JOBID", " with msub, or in PBS Pro's dialect",
     "Use Torque's own: BERTH_DIALECT=torque qsub -I -l nodes=1:ppn=4.", "libtorque.so.2",
     &SiteFile::torque_home},
    {"slurm", "Slurm", true, "SLURM_JOB_ID", "", "Use salloc, or srun --pty."},
    {"openpbs", "OpenPBS", true, "PBS_JOBID", " with msub, or with options that only Torque has",
     "Leave those out, as in qsub -I -l nodes=1:ppn=4.", "libpbs.so.0", &SiteFile::openpbs_home},
});

struct SiteKey {
  std::string_view name;
  std::string SiteFile::*member;
  bool is_path = true;
};
constexpr auto site_keys = std::to_array<SiteKey>({{"prefix", &SiteFile::prefix},
                                                   {"config", &SiteFile::config},
                                                   {"policy", &SiteFile::policy, false},
                                                   {"nodes", &SiteFile::nodes},
                                                   {"state", &SiteFile::state},
                                                   {"scratch", &SiteFile::scratch},
                                                   {"sysfs", &SiteFile::sysfs},
                                                   {"torque_home", &SiteFile::torque_home},
                                                   {"slurm_conf", &SiteFile::slurm_conf},
                                                   {"openpbs_home", &SiteFile::openpbs_home}});

void apply_site_key(SiteFile& site, const std::string& name, std::string_view value) {
  if (name == "engine") {
    const auto manager = manager_named(value);
    if (!manager)
      throw Error(fmt::format("the engine {} is not supported.", quote(value)),
                  "Use torque, slurm, openpbs, local or embedded.");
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

const ManagerTraits& traits_of(Manager manager) {
  return all_manager_traits.at(static_cast<std::size_t>(manager));
}

std::string_view to_string(Manager manager) { return traits_of(manager).name; }

std::optional<Manager> manager_named(std::string_view name) {
  const auto* const found = std::ranges::find(all_manager_traits, lower_case(name), &ManagerTraits::name);
  if (found == all_manager_traits.end()) return std::nullopt;
  return static_cast<Manager>(found - all_manager_traits.begin());
}

std::optional<Manager> manager_of_job() { return manager_named(variable("BERTH_ENGINE").value_or("")); }

std::filesystem::path SiteFile::pbs_home() const { return this->*traits_of(manager).pbs_home; }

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
  if (const SiteFile site = this_site(); traits_of(site.manager).is_cluster) use_ledger_of(site);
}

}  // namespace berth
