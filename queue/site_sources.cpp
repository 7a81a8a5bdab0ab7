#include "queue/site_sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "maui_policy/config/fair_share_files.hpp"
#include "maui_policy/config/lsf_config.hpp"
#include "maui_policy/config/maui_config.hpp"

namespace berth {

void read_maui_config(const std::filesystem::path& path, SiteSources& sources) {
  sources.maui = {path, read_file(path)};
  sources.includes.clear();
  // The list of includes grows as the loop reads them. A file that is named twice is read once.
  for (std::size_t next = 0; next <= sources.includes.size(); ++next) {
    for (const Include& include : includes_of(next == 0 ? sources.maui : sources.includes[next - 1])) {
      if (include.path == path.lexically_normal() ||
          std::ranges::count(sources.includes, include.path, &SourceText::path) > 0)
        continue;
      if (sources.includes.size() == most_includes)
        throw Error(include.where,
                    fmt::format("the config is past the limit of {} included files.", most_includes));
      sources.includes.push_back(
          {include.path, at_position(include.where, [&] { return read_file(include.path); })});
    }
  }
}

void read_fair_share_files(SiteSources& sources) {
  sources.fair_share_files.clear();
  if (sources.maui.path.empty()) return;
  const Site site = read_site({.maui = sources.maui, .includes = sources.includes});
  const FairSharePolicy& policy = site.policy.fair_share;
  if (policy.history_length() == Seconds{} || !std::filesystem::is_directory(site.statistics_directory))
    return;
  for (const auto& entry : std::filesystem::directory_iterator(site.statistics_directory)) {
    if (fair_share_interval(entry.path().filename().native()) > seconds_now() - policy.history_length())
      sources.fair_share_files.push_back({entry.path(), read_file(entry.path())});
  }
}

SiteSources sources_of(const SiteFile& site) {
  SiteSources sources{.mpi_types = variable(mpi_types_variable).value_or("")};
  if (!site.config.empty()) read_maui_config(site.config, sources);
  if (!site.policy.empty()) sources.match = parse_match_policy(site.policy);
  return sources;
}

}  // namespace berth
