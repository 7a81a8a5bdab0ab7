#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "managers/site_file.hpp"

// Finds the resource managers that this machine is a client of, where no site file names one. A job must not
// run on a login host just because nobody has run `berth setup` there.
namespace berth {

struct ConfiguredManager {
  // "Torque", "Slurm" or "OpenPBS".
  std::string name;
  // The file or variable by which the manager was found.
  std::string evidence;
  // Absent for a manager that berth cannot use.
  std::optional<SiteFile> site;
};

// This looks only at files and variables, so it is quick.
std::vector<ConfiguredManager> configured_managers();

}  // namespace berth
