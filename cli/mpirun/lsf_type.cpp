#include "cli/mpirun/lsf_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/common/site_files.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {

launch::MpiChoice choose_by_hosts(const launch::RankMap& rank_map, const launch::JobHosts& job_hosts) {
  if (const auto chosen = variable("LSF_PJL_TYPE")) return {lower_case(*chosen), "LSF_PJL_TYPE says so"};
  Cluster hosts;
  std::vector<std::string> names;
  for (const launch::NodeRanks& node : rank_map.nodes) {
    hosts.push_back({.name = node.name});
    names.push_back(node.name);
  }
  const Site site =
      read_site(read_sources({}, job_hosts.virtual_nodes ? open_engine()->sources() : SiteSources{}), hosts);
  const std::vector<std::string>& types = site.policy.placement.mpi_types;
  if (types.empty())
    throw Error("there are no MPI types to choose among.",
                "List them in LSB_DEFAULT_PJLTYPE, in lsf.conf or the environment.");
  const NodeNames known(site.cluster);
  for (const std::string& type : types) {
    const auto has_it = [&](const std::string& name) {
      const auto node = known.find(name);
      return node && site.cluster[*node].has(type);
    };
    if (std::ranges::all_of(names, has_it))
      return {lower_case(type), "it is the first type in LSB_DEFAULT_PJLTYPE that every host has"};
  }
  throw Error(fmt::format("no MPI type of LSB_DEFAULT_PJLTYPE ({}) is on all of {}.", fmt::join(types, " "),
                          listed(names)),
              "Submit the job with bsub -a auto, or qsub -l mpi=auto.");
}

}  // namespace berth::cli
