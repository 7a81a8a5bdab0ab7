#include "managers/configured_managers.hpp"

#include <unistd.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

// The first of the variables that is set, or else the first of the files that exists.
std::optional<std::string> find_evidence(std::initializer_list<const char*> variables,
                                         const std::vector<std::filesystem::path>& files) {
  for (const char* const name : variables) {
    if (variable(name)) return name;
  }
  for (const std::filesystem::path& file : files) {
    if (::access(file.c_str(), F_OK) == 0) return file;
  }
  return std::nullopt;
}

// The directory that holds the bin in which this command of a manager lies.
std::optional<std::filesystem::path> prefix_of(std::string_view command) {
  const auto file = SiteFile{}.find_command(command);
  return file ? std::optional(std::filesystem::canonical(*file).parent_path().parent_path()) : std::nullopt;
}

std::optional<ConfiguredManager> find_torque() {
  // A Torque that was built from source can have its spool anywhere, so its commands and library count too.
  const auto prefix = prefix_of("qmgr");
  std::vector<std::filesystem::path> files = {"/var/spool/torque/server_name", "/var/lib/torque/server_name",
                                              "/var/spool/pbs/server_name", "/etc/torque/server_name"};
  SiteFile site{.manager = Manager::torque};
  for (const char* const library : {"lib/libtorque.so.2", "lib64/libtorque.so.2"}) {
    if (!prefix || ::access((*prefix / library).c_str(), F_OK) != 0) continue;
    files.push_back(*prefix / library);
    site.prefix = *prefix;
  }
  const auto evidence = find_evidence({"PBS_DEFAULT"}, files);
  if (!evidence) return std::nullopt;
  return ConfiguredManager{*evidence, site};
}

std::optional<ConfiguredManager> find_slurm() {
  // The last is where a machine without a config of its own keeps the controller's.
  std::vector<std::filesystem::path> files = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                                              "/run/slurm/conf/slurm.conf"};
  if (const auto prefix = prefix_of("sbatch")) files.push_back(*prefix / "etc/slurm.conf");
  const auto evidence = find_evidence({"SLURM_CONF", "SLURM_CONF_SERVER"}, files);
  if (!evidence) return std::nullopt;
  return ConfiguredManager{*evidence, SiteFile{.manager = Manager::slurm}};
}

std::optional<ConfiguredManager> find_openpbs() {
  const auto evidence = find_evidence({"PBS_CONF_FILE"}, {"/etc/pbs.conf"});
  if (!evidence) return std::nullopt;
  SiteFile site{.manager = Manager::openpbs};
  read_openpbs_conf(site);
  return ConfiguredManager{*evidence, site};
}

}  // namespace

std::filesystem::path openpbs_conf_file() { return variable("PBS_CONF_FILE").value_or("/etc/pbs.conf"); }

void read_openpbs_conf(SiteFile& site) {
  if (!std::filesystem::exists(openpbs_conf_file())) return;
  const std::string text = read_file(openpbs_conf_file());
  for (const Line& line : content_lines(text)) {
    const auto [name, value] = split_assignment(line.text);
    if (name == "PBS_EXEC") site.prefix = value.value_or("");
    if (name == "PBS_HOME") site.openpbs_home = value.value_or("");
  }
}

std::vector<ConfiguredManager> configured_managers() {
  std::vector<ConfiguredManager> managers;
  for (const auto& found : {find_torque(), find_slurm(), find_openpbs()}) {
    if (found) managers.push_back(*found);
  }
  return managers;
}

}  // namespace berth
