#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "managers/site_file.hpp"

// Finds the resource managers that this machine is a client of, where no site file names one. A job must not
// run on a login host just because nobody has run `berth setup` there.
namespace berth {

struct ConfiguredManager {
  // The file or variable by which the manager was found.
  std::string evidence;
  SiteFile site;
};

// This looks only at files and variables, so it is quick.
std::vector<ConfiguredManager> configured_managers();

// PBS_CONF_FILE, or /etc/pbs.conf.
std::filesystem::path openpbs_conf_file();
// Takes the site's prefix and home from that file, if it exists.
void read_openpbs_conf(SiteFile& site);

}  // namespace berth
