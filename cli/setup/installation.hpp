#pragma once

#include <map>
#include <string>

#include "cli/setup/changes.hpp"
#include "managers/site_file.hpp"
#include "nodeagent/checks.hpp"
#include "resources/amounts.hpp"

// Works out the changes that plug berth into a resource manager on this machine. Each plan_ function leaves
// out what is in place already.
namespace berth::cli {

// The contexts of each node, by the value of a NodeName line in slurm.conf. An empty name stands for all the
// other lines.
using ContextCounts = std::map<std::string, Contexts>;

Changes plan_setup(const SiteFile& site, const ContextCounts& counts = {});

// What `berth setup` and `berth doctor` do for one manager.
struct ManagerSetup {
  // On the first run, this takes the manager's paths from its own variables and files.
  void (*find_paths)(SiteFile&);
  void (*plan)(Changes&, const SiteFile&, const ContextCounts&);
  // What the administrator must do after those changes.
  std::string_view after_setup;
  // The same two for the first run of an undo.
  void (*plan_undo)(Changes&, const SiteFile&);
  std::string_view after_undo;
  // The scripts that the manager's config names. They stay until a later run of the undo.
  std::vector<std::filesystem::path> (*scripts)(const SiteFile&);
  // Whether the manager answers, and has taken berth up.
  void (*check)(const SiteFile&, const std::vector<Unit>&, std::vector<Check>&);
};
const ManagerSetup& setup_of(Manager manager);

// The parts of those, which are in a file for each manager.
void plan_torque_setup(Changes& changes, const SiteFile& site);
void plan_torque_undo(Changes& changes, const SiteFile& site);
std::filesystem::path job_starter_script(const SiteFile& site);
void plan_slurm_setup(Changes& changes, const SiteFile& site, const ContextCounts& counts);
void plan_slurm_undo(Changes& changes, const SiteFile& site);
std::vector<std::filesystem::path> slurm_scripts();
void check_slurm(const SiteFile& site, const std::vector<Unit>& units, std::vector<Check>& checks);
void plan_openpbs_setup(Changes& changes, const SiteFile& site, const ContextCounts& counts);
void plan_openpbs_undo(Changes& changes, const SiteFile& site);
void check_openpbs(const SiteFile& site, const std::vector<Unit>& units, std::vector<Check>& checks);
void plan_local_setup(Changes& changes, const SiteFile& site, const ContextCounts& counts);
void plan_local_undo(Changes& changes, const SiteFile& site);
void check_local(const SiteFile& site, const std::vector<Unit>& units, std::vector<Check>& checks);

// systemd's units. `name` is that of a file in share/berth.
std::filesystem::path unit_file(const std::string& name);
void plan_unit(Changes& changes, const std::string& name);
void plan_units_undo(Changes& changes);

// The text of a file in share/berth.
std::string shared_file(const std::string& name);
// A script from there, with a shell word for @BERTH@, @LOG@ and each of these.
std::string filled_script(const std::string& name, const SiteFile& site,
                          std::map<std::string, std::string> values);
bool is_own_script(const std::filesystem::path& file);
std::filesystem::path hook_log(const SiteFile& site);

// The path of a file in the site file's directory.
std::filesystem::path own_file(const std::string& name);

}  // namespace berth::cli
