#include "maui_policy/resolved_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

// Sorts the parts of a request into named hosts and ChunkSpecs.
class Resolver {
 public:
  Resolver(const Cluster& cluster, ResolvedRequest& resolved) : cluster_(cluster), resolved_(resolved) {}

  void add(const RequestPart& part) {
    if (part.host.empty()) return add_unnamed(part);
    if (!names_) index_cluster();
    if (const auto node = names_->find(part.host)) return add_named(part, *node);
    if (!properties_.contains(lower_case(part.host))) {
      return rule_out(
          fmt::format("names {}, which is neither a node nor a property of this cluster", part.host));
    }
    RequestPart by_property = part;
    by_property.properties.push_back(part.host);
    add_unnamed(by_property);
  }

 private:
  void index_cluster() {
    names_.emplace(cluster_);
    for (const Node& node : cluster_) {
      for (const std::string& property : node.properties) properties_.insert(lower_case(property));
    }
  }

  void rule_out(std::string why_impossible) {
    if (resolved_.why_impossible.empty()) resolved_.why_impossible = std::move(why_impossible);
  }

  void add_named(const RequestPart& part, std::size_t index) {
    const Node& node = cluster_[index];
    for (const std::string& property : part.properties) {
      if (!node.has(property))
        return rule_out(fmt::format("needs {} on {}, which lacks it", property, node.name));
    }
    const auto [host, is_new] = position_of_host_.emplace(index, resolved_.named.size());
    if (is_new) {
      resolved_.named.push_back({index, part.slots_each()});
    } else if (resolved_.match.exact_node) {
      rule_out(
          fmt::format("names {} twice, and under EXACTNODE each part takes a host of its own", node.name));
    } else {
      resolved_.named[host->second].slots += part.slots_each();
    }
  }

  void add_unnamed(const RequestPart& part) {
    std::set<std::string> properties;
    for (const std::string& property : part.properties) properties.insert(lower_case(property));
    const bool exact_cores = resolved_.match.exact_proc && part.ppn;
    const auto [spec, is_new] = position_of_spec_.emplace(
        std::tuple(part.slots_each(), exact_cores, properties), resolved_.chunk_specs.size());
    if (is_new)
      resolved_.chunk_specs.push_back(
          {0, part.slots_each(), exact_cores, {properties.begin(), properties.end()}});
    if (resolved_.chunk_specs.size() > most_chunk_specs) {
      throw Error(
          fmt::format("the request is past the limit of {} different kinds of part.", most_chunk_specs),
          "Use fewer combinations of ppn and properties, or name the hosts.");
    }
    resolved_.chunk_specs[spec->second].chunks += part.count;
  }

  const Cluster& cluster_;
  ResolvedRequest& resolved_;
  std::optional<NodeNames> names_;
  std::unordered_set<std::string> properties_;
  std::unordered_map<std::size_t, std::size_t> position_of_host_;
  std::map<std::tuple<Slots, bool, std::set<std::string>>, std::size_t> position_of_spec_;
};

const std::vector<std::string>& mpi_choices(const Request& request, const PlacementPolicy& policy) {
  return request.mpi->empty() ? policy.mpi_types : *request.mpi;
}

// Keeps the job to hosts that have one of these MPI types. As with LSF's same[], the hosts must also agree on
// which of the types they have.
void require_mpi(ResolvedRequest& resolved, const std::vector<std::string>& types, const Cluster& cluster) {
  if (types.empty()) {
    throw Error("mpi=auto has no MPI types to choose among.",
                "List them in LSB_DEFAULT_PJLTYPE, in lsf.conf or the environment, or ask for mpi=TYPE.");
  }
  NodeSet with_any(cluster.size());
  for (const std::string& type : types) with_any |= nodes_with(cluster, type);
  resolved.restrict_to(with_any, "the MPI " + listed(types, "or"));
  if (types.size() > 1) resolved.agreeing_on.insert(resolved.agreeing_on.end(), types.begin(), types.end());
}

std::vector<std::uint32_t> group_hosts(const Cluster& cluster, const std::vector<std::string>& names) {
  std::unordered_map<std::string, std::uint32_t> number_of;
  std::vector<std::uint32_t> groups;
  for (const Node& node : cluster) {
    std::string signature;
    for (const std::string& name : names) {
      if (const auto trait = node.traits.find(lower_case(name)); trait != node.traits.end())
        signature += trait->second;
      signature += node.has(name) ? "+ " : "- ";
    }
    groups.push_back(number_of.emplace(signature, number_of.size()).first->second);
  }
  return groups;
}

AvailableSlots available_if_up(const Load& load, const Cluster& cluster, NodeIndex index,
                               const ResolvedRequest& resolved, Contexts Fabric::*contexts) {
  const Node& node = cluster[index];
  const bool needs_empty_node = resolved.access_on(node) == Access::single_job && load.slots > Slots{};
  if (!resolved.allows(index) || load.exclusive || needs_empty_node ||
      (node.most_jobs && load.jobs >= *node.most_jobs))
    return {};
  Slots slots = node.cores - load.slots;
  if (node.memory && resolved.memory_per_slot > Bytes{})
    slots = std::min(slots, Slots{(*node.memory - load.memory) / resolved.memory_per_slot});
  if (slots <= Slots{}) return {};
  if (!node.fabric) return {slots, slots};
  const Contexts free = (*node.fabric).*contexts - load.contexts;
  return {slots, std::clamp(resolved.ranks_per_context(*node.fabric) * free.count, Slots{}, slots)};
}

}  // namespace

bool ChunkSpec::suits(const Node& node) const {
  return (!exact_cores || node.cores == size) &&
         std::ranges::all_of(properties, [&](const std::string& property) { return node.has(property); });
}

void ResolvedRequest::restrict_to(const NodeSet& nodes, std::string restriction) {
  allowed = allowed.empty() ? nodes : allowed & nodes;
  restrictions.push_back(std::move(restriction));
}

ResolvedRequest resolve(const Request& request, const Cluster& cluster, const PlacementPolicy& policy) {
  ResolvedRequest resolved{.match = match_policy_for(request, policy),
                           .access = std::max(request.access, policy.access),
                           .shares_contexts = request.shares_contexts,
                           .slots = request.slots(),
                           .memory_per_slot = request.memory_per_slot(request.slots()),
                           .agreeing_on = request.same};
  if (request.procs) {
    resolved.chunk_specs.push_back({.chunks = request.procs->count, .size = Slots{1}});
  } else {
    Resolver resolver(cluster, resolved);
    for (const RequestPart& part : request.parts) resolver.add(part);
  }
  if (!request.feature.empty())
    resolved.restrict_to(nodes_satisfying(cluster, request.feature), request.feature);
  if (request.mpi) require_mpi(resolved, mpi_choices(request, policy), cluster);
  if (!resolved.agreeing_on.empty()) resolved.host_groups = group_hosts(cluster, resolved.agreeing_on);
  return resolved;
}

std::string mpi_type(const Request& request, const Node& node, const PlacementPolicy& policy) {
  if (!request.mpi) return {};
  const auto& choices = mpi_choices(request, policy);
  const auto found = std::ranges::find_if(choices, [&](const std::string& type) { return node.has(type); });
  return found == choices.end() ? "" : *found;
}

AvailableSlots available_beside(const Load& load, const Cluster& cluster, NodeIndex node,
                                const ResolvedRequest& resolved) {
  return cluster[node].up ? available_if_up(load, cluster, node, resolved, &Fabric::usable)
                          : AvailableSlots{};
}

AvailableSlotsOn available_now(const Cluster& cluster, const ResolvedRequest& resolved) {
  return [&](NodeIndex node) { return available_beside(cluster[node].load, cluster, node, resolved); };
}

AvailableSlotsOn available_when_idle(const Cluster& cluster, const ResolvedRequest& resolved) {
  return [&](NodeIndex node) { return available_if_up({}, cluster, node, resolved, &Fabric::installed); };
}

}  // namespace berth
