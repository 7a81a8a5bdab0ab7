#include "queue/site_sources.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "maui_policy/config/lsf_config.hpp"

namespace berth {

SiteSources sources_of(const SiteFile& site) {
  SiteSources sources{.mpi_types = variable(mpi_types_variable).value_or("")};
  if (!site.config.empty()) sources.maui = {site.config, read_file(site.config)};
  if (!site.policy.empty()) sources.match = parse_match_policy(site.policy);
  return sources;
}

}  // namespace berth
