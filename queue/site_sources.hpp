#pragma once

#include "managers/site_file.hpp"
#include "maui_policy/config/site.hpp"

namespace berth {

// Reads the maui.cfg that the site file names, and adds the site file's match policy.
SiteSources sources_of(const SiteFile& site);

}  // namespace berth
