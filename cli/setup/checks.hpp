#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "managers/site_file.hpp"
#include "nodeagent/checks.hpp"

namespace berth::cli {

// Whether berth is plugged into the site's manager on this machine, and the manager has taken it up.
std::vector<Check> check_setup(const SiteFile& site, const std::vector<Unit>& units);

// The absolute path itself, or a directory above it, if someone other than root can change that.
std::optional<std::filesystem::path> part_that_others_can_change(const std::filesystem::path& path);

}  // namespace berth::cli
