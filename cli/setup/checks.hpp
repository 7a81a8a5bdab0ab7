#pragma once

#include <vector>

#include "nodeagent/checks.hpp"
#include "nodeagent/cluster/site_file.hpp"

namespace berth::cli {

// Whether berth is plugged into the site's manager on this machine, and the manager has taken it up.
std::vector<Check> check_setup(const SiteFile& site, const std::vector<Unit>& units);

}  // namespace berth::cli
