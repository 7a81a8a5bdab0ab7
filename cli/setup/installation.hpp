#pragma once

#include <map>
#include <string>

#include "cli/setup/changes.hpp"
#include "managers/site_file.hpp"
#include "resources/amounts.hpp"

// Works out the changes that plug berth into a resource manager on this machine. Each plan_ function leaves
// out what is in place already.
namespace berth::cli {

// The contexts of each node, by the value of a NodeName line in slurm.conf. An empty name stands for all the
// other lines.
using ContextCounts = std::map<std::string, Contexts>;

Changes plan_setup(const SiteFile& site, const ContextCounts& counts = {});

void plan_torque_setup(Changes& changes, const SiteFile& site);
void plan_torque_undo(Changes& changes, const SiteFile& site);
void plan_slurm_setup(Changes& changes, const SiteFile& site, const ContextCounts& counts);
void plan_slurm_undo(Changes& changes, const SiteFile& site);

void plan_units_undo(Changes& changes);
// The scripts that the manager's config names. The two undo plans above leave them in place.
std::filesystem::path job_starter_script(const SiteFile& site);
std::vector<std::filesystem::path> slurm_scripts();

// A script from share/berth, with a shell word for @BERTH@, @LOG@ and each of these.
std::string filled_script(const std::string& name, const SiteFile& site,
                          std::map<std::string, std::string> values);
bool is_own_script(const std::filesystem::path& file);
std::filesystem::path hook_log(const SiteFile& site);

// The path of a file in the site file's directory.
std::filesystem::path own_file(const std::string& name);

}  // namespace berth::cli
