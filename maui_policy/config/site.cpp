#include "maui_policy/config/site.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "maui_policy/config/fair_share_files.hpp"
#include "maui_policy/config/lsf_config.hpp"
#include "maui_policy/config/maui_config.hpp"
#include "maui_policy/config/nodes_file.hpp"

namespace berth {

std::vector<std::string> queue_names(const Site& site) {
  std::set<std::string> names = {default_queue};
  for (const auto& [name, rules] : site.policy.rules[Credential::queue].named) names.insert(name);
  for (const ReservationRules& reservation : site.reservations) {
    for (const AclEntry& acl : reservation.acl) {
      if (acl.kind == Credential::queue && acl.name != "ALL") names.insert(acl.name);
    }
  }
  return {names.begin(), names.end()};
}

Site read_site(const SiteSources& sources, Cluster without_nodes_file) {
  Findings findings;
  Site site;
  site.cluster = sources.nodes.path.empty()
                     ? std::move(without_nodes_file)
                     : parse_nodes_file(sources.nodes.text, sources.nodes.path, findings);
  apply_lsf_cluster(sources.lsf_cluster.text, sources.lsf_cluster.path,
                    parse_lsf_shared(sources.lsf_shared.text, sources.lsf_shared.path), site.cluster,
                    findings);
  MauiConfig config = parse_maui_config(sources.maui, sources.includes, site.cluster, findings);
  site.statistics_directory = config.statistics_directory;
  for (const SourceText& file : sources.fair_share_files) {
    if (const auto interval = fair_share_interval(std::filesystem::path(file.path).filename().native()))
      std::ranges::move(parse_fair_share_file(file.text, *interval), std::back_inserter(site.past_usage));
  }
  site.policy = std::move(config.policy);
  site.reservations = std::move(config.reservations);

  PlacementPolicy& placement = site.policy.placement;
  placement.match = sources.match.value_or(placement.match);
  placement.mpi_types = sources.mpi_types.empty()
                            ? parse_lsf_conf(sources.lsf_conf.text, sources.lsf_conf.path)
                            : parse_mpi_types(sources.mpi_types);
  site.findings = findings.all();
  std::ranges::stable_sort(site.findings, {},
                           [](const Finding& each) { return std::tie(each.where.file, each.where.line); });
  return site;
}

void check_access_is_enforced(const Site& site) {
  for (const Finding& finding : site.findings) {
    if (!finding.verdict.restricts_access) continue;
    throw Error(finding.where,
                finding.parameter +
                    " restricts access, and berth does not support it, so the scheduler cannot start.",
                finding.verdict.note + ", and remove this line.");
  }
}

}  // namespace berth
