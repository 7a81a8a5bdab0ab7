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

class Resolver {
 public:
  Resolver(const Cluster& cluster, Demand& demand) : cluster_(cluster), demand_(demand) {}

  void add(const Part& part) {
    if (part.host.empty()) return add_unnamed(part);
    if (!names_) index_cluster();
    if (const auto node = names_->find(part.host)) return add_named(part, *node);
    if (!properties_.contains(lower_case(part.host))) {
      return block(
          fmt::format("names {}, which is neither a node nor a property of this cluster", part.host));
    }
    Part by_property = part;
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

  void block(std::string obstacle) {
    if (demand_.obstacle.empty()) demand_.obstacle = std::move(obstacle);
  }

  void add_named(const Part& part, std::size_t index) {
    const Node& node = cluster_[index];
    for (const std::string& property : part.properties) {
      if (!node.has(property))
        return block(fmt::format("needs {} on {}, which lacks it", property, node.name));
    }
    const auto [share, is_new] = share_of_.emplace(index, demand_.named.size());
    if (is_new) {
      demand_.named.push_back({index, part.slots_each()});
    } else if (demand_.match.exact_node) {
      block(fmt::format("names {} twice, and under EXACTNODE each part takes a host of its own", node.name));
    } else {
      demand_.named[share->second].slots += part.slots_each();
    }
  }

  void add_unnamed(const Part& part) {
    std::set<std::string> properties;
    for (const std::string& property : part.properties) properties.insert(lower_case(property));
    const bool exact_cores = demand_.match.exact_proc && part.ppn;
    const auto [kind, is_new] =
        kind_of_.emplace(std::tuple(part.slots_each(), exact_cores, properties), demand_.kinds.size());
    if (is_new)
      demand_.kinds.push_back({0, part.slots_each(), exact_cores, {properties.begin(), properties.end()}});
    if (demand_.kinds.size() > most_kinds) {
      throw Error(fmt::format("the request is past the limit of {} different kinds of part.", most_kinds),
                  "Use fewer combinations of ppn and properties, or name the hosts.");
    }
    demand_.kinds[kind->second].blocks += part.count;
  }

  const Cluster& cluster_;
  Demand& demand_;
  std::optional<NodeNames> names_;
  std::unordered_set<std::string> properties_;
  std::unordered_map<std::size_t, std::size_t> share_of_;
  std::map<std::tuple<Slots, bool, std::set<std::string>>, std::size_t> kind_of_;
};

const std::vector<std::string>& mpi_choices(const Request& request, const SitePolicy& site) {
  return request.mpi->empty() ? site.mpi_types : *request.mpi;
}

// As LSF's same[] over all the types.
void require_mpi(Demand& demand, const std::vector<std::string>& types, const Cluster& cluster) {
  if (types.empty()) {
    throw Error("mpi=auto has no MPI types to choose among.",
                "List them in LSB_DEFAULT_PJLTYPE, in lsf.conf or the environment, or ask for mpi=TYPE.");
  }
  NodeSet with_any(cluster.size());
  for (const std::string& type : types) with_any |= nodes_with(cluster, type);
  demand.restrict_to(with_any, "the MPI " + listed(types, "or"));
  if (types.size() > 1) demand.agreeing_on.insert(demand.agreeing_on.end(), types.begin(), types.end());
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

Room room_if_up(const Load& load, const Cluster& cluster, NodeIndex index, const Demand& demand,
                Contexts Fabric::*contexts) {
  const Node& node = cluster[index];
  const bool refuses_company = demand.access_on(node) == Access::single_job && load.slots > Slots{};
  if (!demand.allows(index) || load.closed || refuses_company ||
      (node.most_jobs && load.jobs >= *node.most_jobs))
    return {};
  Slots slots = node.cores - load.slots;
  if (node.memory && demand.memory_per_slot > Bytes{})
    slots = std::min(slots, Slots{(*node.memory - load.memory) / demand.memory_per_slot});
  if (slots <= Slots{}) return {};
  if (!node.fabric) return {slots, slots};
  const Contexts free = (*node.fabric).*contexts - load.contexts;
  return {slots, std::clamp(demand.ranks_per_context(*node.fabric) * free.count, Slots{}, slots)};
}

}  // namespace

bool Kind::suits(const Node& node) const {
  return (!exact_cores || node.cores == size) &&
         std::ranges::all_of(properties, [&](const std::string& property) { return node.has(property); });
}

void Demand::restrict_to(const NodeSet& nodes, std::string restriction) {
  allowed = allowed.empty() ? nodes : allowed & nodes;
  restrictions.push_back(std::move(restriction));
}

Demand resolve(const Request& request, const Cluster& cluster, const SitePolicy& site) {
  Demand demand{.match = match_policy_for(request, site),
                .access = std::max(request.access, site.access),
                .shares_contexts = request.shares_contexts,
                .slots = request.slots(),
                .memory_per_slot = request.memory_per_slot(request.slots()),
                .agreeing_on = request.same};
  if (request.procs) {
    demand.kinds.push_back({.blocks = request.procs->count, .size = Slots{1}});
  } else {
    Resolver resolver(cluster, demand);
    for (const Part& part : request.parts) resolver.add(part);
  }
  if (!request.feature.empty())
    demand.restrict_to(nodes_satisfying(cluster, request.feature), request.feature);
  if (request.mpi) require_mpi(demand, mpi_choices(request, site), cluster);
  if (!demand.agreeing_on.empty()) demand.host_groups = group_hosts(cluster, demand.agreeing_on);
  return demand;
}

std::string mpi_type(const Request& request, const Node& node, const SitePolicy& site) {
  if (!request.mpi) return {};
  const auto& choices = mpi_choices(request, site);
  const auto found = std::ranges::find_if(choices, [&](const std::string& type) { return node.has(type); });
  return found == choices.end() ? "" : *found;
}

Room room_beside(const Load& load, const Cluster& cluster, NodeIndex node, const Demand& demand) {
  return cluster[node].up ? room_if_up(load, cluster, node, demand, &Fabric::usable) : Room{};
}

RoomOf room_now(const Cluster& cluster, const Demand& demand) {
  return [&](NodeIndex node) { return room_beside(cluster[node].load, cluster, node, demand); };
}

RoomOf room_when_idle(const Cluster& cluster, const Demand& demand) {
  return [&](NodeIndex node) { return room_if_up({}, cluster, node, demand, &Fabric::installed); };
}

}  // namespace berth
