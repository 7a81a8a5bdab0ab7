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

// Reads the files that those options name, in place of the ones in `sources`.
SiteSources read_sources(const CommandLine& line, SiteSources sources = {});

// The files that the sources were read from.
std::vector<SourceText> files_of(const SiteSources& sources);

// Makes the paths absolute, so that the files can be read again from any directory.
SiteSources with_absolute_paths(SiteSources sources);
// Reads the same files again, as they are now.
SiteSources read_again(SiteSources sources);

// Prints the findings that need attention on standard error.
void report_findings(const Site& site);

}  // namespace berth::cli
