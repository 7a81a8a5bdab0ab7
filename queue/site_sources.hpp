#pragma once

#include <filesystem>

#include "managers/site_file.hpp"
#include "maui_policy/config/site.hpp"

namespace berth {

// Reads a maui.cfg into `sources`, with the files that it includes.
void read_maui_config(const std::filesystem::path& path, SiteSources& sources);

// Adds Maui's own fair-share files, as far back as the config's fair share counts. Only a scheduler needs
// them.
void read_fair_share_files(SiteSources& sources);

// Reads the maui.cfg that the site file names, and adds the site file's match policy.
SiteSources sources_of(const SiteFile& site);

}  // namespace berth
