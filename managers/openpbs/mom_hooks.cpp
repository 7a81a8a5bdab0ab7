#include "managers/openpbs/mom_hooks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "managers/job_grants.hpp"
#include "managers/openpbs/client.hpp"
#include "nodeagent/probe.hpp"

namespace berth::openpbs {
namespace {

// A site may give a node another ncpus than it has cores, and only the server knows that.
Slots cores_of(const SiteFile& site, const std::string& node) {
  const pbs::Status vnode = Client(site).vnodes(node).at(0);
  const std::int64_t cores = parse_integer(vnode["resources_available.ncpus"]).value_or(0);
  // The cgroup hook can move all of a host's cores to further vnodes.
  return {cores > 0 ? cores : std::ssize(probe_machine().cores)};
}

}  // namespace

std::optional<std::string> begin_job(const SiteFile& site, const BeginningJob& job) {
  const std::vector<HostCores> hosts = parse_exec_host(job.exec_host);
  const auto first_label = [](std::string_view name) { return lower_case(name.substr(0, name.find('.'))); };
  const auto here = std::ranges::find_if(
      hosts, [&](const HostCores& each) { return first_label(each.host) == first_label(job.node); });
  if (here == hosts.end()) throw Error(fmt::format("its exec_host does not name {}.", job.node));
  // A chunk may have no cores, and still has a process.
  const Slots cores = std::max(here->cores, Slots{1});
  const PlacedJob placed{.job = job.id,
                         .owner = owner_named(job.user),
                         .unnumbered_slots = cores,
                         .node_slots = std::max(cores, cores_of(site, job.node)),
                         .spans_nodes = hosts.size() > 1,
                         .shares_contexts = job.shares_contexts,
                         .alone = job.is_exclusive};
  return grant_job(site, placed,
                   [&](const std::vector<std::string>& /*granted*/) { return pbs::jobs_of_mom(site); });
}

}  // namespace berth::openpbs
