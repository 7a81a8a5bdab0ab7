#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/resource_list.hpp"
#include "tests/support/checks.hpp"

namespace berth::test {

inline const PlacementPolicy pack{{}, AllocationPolicy::first_available};
inline const PlacementPolicy exact_node{{.exact_node = true}, AllocationPolicy::first_available};

inline Site site_of(std::string_view nodes_file, std::string_view maui_config = {}) {
  return read_site(
      {.nodes = {"nodes", std::string(nodes_file)}, .maui = {"maui.cfg", std::string(maui_config)}});
}

inline Cluster cluster_of(std::string_view nodes_file) { return site_of(nodes_file).cluster; }

// "LINE PARAMETER SUPPORT" for each finding.
inline std::vector<std::string> findings_of(const Site& site) {
  std::vector<std::string> lines;
  lines.reserve(site.findings.size());
  for (const Finding& each : site.findings)
    lines.push_back(
        fmt::format("{} {} {}", each.where.line, each.parameter, to_string(each.verdict.support)));
  return lines;
}

// "n1=8 n2=4", or "wait" or "never".
inline std::string landing(std::string_view resources, const Cluster& cluster,
                           const PlacementPolicy& policy) {
  const Decision decision = decide(parse_resource_list(resources), cluster, policy);
  std::vector<std::string> hosts;
  for (const HostSlots& host : decision.placement)
    hosts.push_back(fmt::format("{}={}", cluster[host.node].name, host.slots));
  return hosts.empty() ? std::string(to_string(decision.outcome)) : fmt::to_string(fmt::join(hosts, " "));
}

}  // namespace berth::test
