#pragma once

#include <vector>

#include "cli/common/command_line.hpp"
#include "maui_policy/config/site.hpp"

namespace berth::cli {

inline constexpr Option nodes_option{"nodes", "FILE", "Torque's nodes file"};
inline constexpr Option config_option{"config", "FILE", "the site's maui.cfg"};
inline constexpr Option lsf_option{
    "lsf", "PATH", "the directory of LSF's files, or lsf.cluster.NAME in it; by default $LSF_ENVDIR"};
inline constexpr Option policy_option{"policy", "NAME",
                                      "pack, exactnode or exactproc, in place of the config's"};

// Reads what those options name, over `sources`.
SiteSources read_sources(const CommandLine& line, SiteSources sources = {});

// The files that the sources were read from.
std::vector<SourceText> files_of(const SiteSources& sources);

// So that they can be read again from any directory.
SiteSources with_absolute_paths(SiteSources sources);
// As the files are now.
SiteSources read_again(SiteSources sources);

// Those that need attention, on stderr.
void report_findings(const Site& site);

}  // namespace berth::cli
