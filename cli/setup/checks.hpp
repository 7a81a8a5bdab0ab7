#pragma once

#include <vector>

#include "managers/site_file.hpp"
#include "nodeagent/checks.hpp"

namespace berth::cli {

// Whether berth is plugged into the site's manager on this machine, and the manager has taken it up.
std::vector<Check> check_setup(const SiteFile& site, const std::vector<Unit>& units);

}  // namespace berth::cli
