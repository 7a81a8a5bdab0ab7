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
#include "maui_policy/resource_value.hpp"

namespace berth {
namespace {

// What the chunks of one part ask of their hosts, once the cluster has shown which values are amounts.
struct Chunk {
  Slots size;
  bool exact_cores = false;
  std::set<std::string> properties;
  std::map<std::string, std::string> traits;
  Consumables consumables;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const Chunk&, const Chunk&) = default;
};

// Sorts the parts of a request into named hosts and ChunkSpecs.
class Resolver {
 public:
  Resolver(const Request& request, const Cluster& cluster, ResolvedRequest& resolved)
      : request_(request),
        cluster_(cluster),
        resolved_(resolved),
        memory_per_slot_(request.memory_per_slot(resolved.slots)) {}

  // A generic resource is the whole cluster's if the site says so, and otherwise each chunk takes it.
  void add_generic_resources(const Consumables& global_resources) {
    const Consumables all = request_.generic_resources();
    for (const auto& [name, amount] : all) {
      if (const std::int64_t capacity = global_resources[name]; capacity > 0) {
        resolved_.global_needs.push_back({name, amount, capacity});
        if (amount > capacity)
          rule_out(fmt::format("needs {} of {}, and the site has {}", amount, name, capacity));
      } else if (is_consumable(name)) {
        generic_per_chunk_.add(name, amount);
      } else {
        rule_out(fmt::format("needs {}, which is not a resource of this site", name));
      }
    }
  }

  void add_parts() {
    if (request_.procs) {
      add_unnamed(chunk_of({}), request_.procs->count);
    } else if (request_.place && request_.place->arrangement == Place::Arrangement::pack) {
      add_as_one_chunk();
    } else {
      for (const RequestPart& part : request_.parts) add(chunk_of(part), part.count, part.host);
      if (request_.is_select && request_.parts.front().host.empty())
        resolved_.chunk_specs.front().is_first = true;
    }
    summarize_needs();
  }

 private:
  bool is_consumable(const std::string& name) {
    if (name == resource::memory || name == resource::gpus) return true;
    const auto [known, is_new] = consumable_.try_emplace(name);
    if (is_new)
      known->second =
          std::ranges::any_of(cluster_, [&](const Node& node) { return node.consumables[name] > 0; });
    return known->second;
  }

  Chunk chunk_of(const RequestPart& part) {
    Chunk chunk{.size = part.slots_each(),
                .exact_cores = resolved_.match.exact_proc && part.ppn,
                .consumables = generic_per_chunk_};
    for (const std::string& property : part.properties) chunk.properties.insert(lower_case(property));
    for (const auto& [name, value] : part.resources) {
      if (!is_consumable(name)) {
        chunk.traits.emplace(name, value);
      } else if (const auto amount =
                     name == resource::memory ? Amount{parse_size(value, name).count} : parse_amount(value)) {
        chunk.consumables.add(name, amount->count);
        if (amount->is_size) sizes_.insert(name);
      } else {
        rule_out(fmt::format("gives {}={}, where this site has a number or a size", name, value));
      }
    }
    Consumables by_slot;
    by_slot.add(resource::memory, memory_per_slot_.count, chunk.size.count);
    chunk.consumables.raise_to(by_slot);
    if (request_.is_select) chunk.consumables.set(resource::ranks, part.mpiprocs.value_or(1));
    return chunk;
  }

  // For place=pack.
  void add_as_one_chunk() {
    Chunk all;
    std::string host;
    for (const RequestPart& part : request_.parts) {
      const Chunk chunk = chunk_of(part);
      all.size += chunk.size * part.count;
      all.consumables.add(chunk.consumables, part.count);
      for (const auto& [name, value] : chunk.traits) {
        if (!same_ignoring_case(all.traits.emplace(name, value).first->second, value))
          rule_out(fmt::format("needs two values of {} on one host, because of place=pack", name));
      }
      if (host.empty()) host = part.host;
      if (!part.host.empty() && !same_ignoring_case(host, part.host))
        rule_out("names two hosts, and place=pack allows one");
    }
    add(all, 1, host);
  }

  void add(Chunk chunk, std::int64_t count, const std::string& host) {
    if (host.empty()) return add_unnamed(chunk, count);
    if (!names_) index_cluster();
    if (const auto node = names_->find(host)) return add_named(chunk, count, *node);
    if (!properties_.contains(lower_case(host)))
      return rule_out(fmt::format("names {}, which is neither a node nor a property of this cluster", host));
    chunk.properties.insert(lower_case(host));
    add_unnamed(chunk, count);
  }

  void index_cluster() {
    names_.emplace(cluster_);
    for (const Node& node : cluster_) {
      for (const std::string& property : node.properties) properties_.insert(lower_case(property));
    }
  }

  void rule_out(std::string why_impossible) {
    if (resolved_.why_impossible.empty()) resolved_.why_impossible = std::move(why_impossible);
  }

  void add_named(const Chunk& chunk, std::int64_t count, NodeIndex index) {
    const Node& node = cluster_[index];
    for (const std::string& property : chunk.properties) {
      if (!node.has(property))
        return rule_out(fmt::format("needs {} on {}, which lacks it", property, node.name));
    }
    for (const auto& [name, value] : chunk.traits) {
      if (!node.matches(name, value))
        return rule_out(fmt::format("needs {}={} on {}, which lacks it", name, value, node.name));
    }
    const auto [position, is_new] = position_of_host_.emplace(index, resolved_.named.size());
    if (resolved_.match.exact_node && (!is_new || count > 1)) {
      return rule_out(fmt::format("names {} twice, and under {} each part takes a host of its own", node.name,
                                  request_.is_select ? "place=scatter" : "EXACTNODE"));
    }
    if (is_new) resolved_.named.push_back({index});
    resolved_.named[position->second].slots += chunk.size * count;
    resolved_.named[position->second].consumables.add(chunk.consumables, count);
  }

  void add_unnamed(const Chunk& chunk, std::int64_t count) {
    const auto [position, is_new] = position_of_spec_.emplace(chunk, resolved_.chunk_specs.size());
    if (is_new) {
      resolved_.chunk_specs.push_back({0,
                                       chunk.size,
                                       chunk.exact_cores,
                                       {chunk.properties.begin(), chunk.properties.end()},
                                       chunk.traits,
                                       chunk.consumables});
    }
    if (resolved_.chunk_specs.size() > most_chunk_specs) {
      throw Error(
          fmt::format("the request is past the limit of {} different kinds of part.", most_chunk_specs),
          "Use fewer combinations of ppn and properties, or name the hosts.");
    }
    resolved_.chunk_specs[position->second].chunks += count;
  }

  // Calls `visit(slots, consumables, count)` for each kind of chunk, and for each named host.
  template <class Visit>
  void for_each_kind(Visit visit) {
    for (ChunkSpec& spec : resolved_.chunk_specs) visit(spec.size, spec.consumables, spec.chunks);
    for (HostSlots& host : resolved_.named) visit(host.slots, host.consumables, 1);
  }

  void summarize_needs() {
    Consumables totals;
    for_each_kind(
        [&](Slots /*slots*/, const Consumables& each, std::int64_t count) { totals.add(each, count); });
    for (const auto& [name, total] : totals) {
      Need& need = resolved_.needs.emplace_back(Need{name, sizes_.contains(name), -1, {}, total});
      for_each_kind([&](Slots slots, const Consumables& each, std::int64_t /*count*/) {
        const std::int64_t amount = each[need.resource];
        const auto order = static_cast<__int128_t>(amount) * need.slots.count <=>
                           static_cast<__int128_t>(need.amount) * slots.count;
        const bool is_first = need.amount < 0;
        if (!is_first && std::is_neq(order)) resolved_.is_uniform = false;
        if (is_first || std::is_lt(order)) std::tie(need.amount, need.slots) = std::tie(amount, slots);
      });
    }
    if (resolved_.is_uniform)
      for_each_kind([](Slots /*slots*/, Consumables& each, std::int64_t /*count*/) { each = {}; });
  }

  const Request& request_;
  const Cluster& cluster_;
  ResolvedRequest& resolved_;
  Bytes memory_per_slot_;
  Consumables generic_per_chunk_;
  std::map<std::string, bool> consumable_;
  // The resources whose amounts the request has written as sizes.
  std::set<std::string> sizes_;
  std::optional<NodeNames> names_;
  std::unordered_set<std::string> properties_;
  std::unordered_map<NodeIndex, std::size_t> position_of_host_;
  std::map<Chunk, std::size_t> position_of_spec_;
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
      if (name == partition_trait) {
        signature += node.partition() + " ";
        continue;
      }
      if (const auto trait = node.traits.find(lower_case(name)); trait != node.traits.end())
        signature += trait->second;
      signature += node.has(name) ? "+ " : "- ";
    }
    groups.push_back(number_of.emplace(signature, number_of.size()).first->second);
  }
  return groups;
}

// For host=.
void require_hosts(ResolvedRequest& resolved, const std::vector<std::string>& hosts, const Cluster& cluster) {
  const NodeNames names(cluster);
  NodeSet nodes(cluster.size());
  for (const std::string& host : hosts) {
    if (const auto node = names.find(host)) {
      nodes.set(*node);
    } else {
      resolved.why_impossible = fmt::format("has host={}, which is not a node of this cluster", host);
    }
  }
  resolved.restrict_to(nodes, "the name " + listed(hosts, "or"));
}

// For partition=.
void require_partitions(ResolvedRequest& resolved, const std::vector<std::string>& names,
                        const Cluster& cluster) {
  NodeSet nodes(cluster.size());
  for (const std::string& name : names) {
    const NodeSet members = nodes_in({lower_case(name)}, cluster);
    if (members.none())
      resolved.why_impossible = fmt::format("asks for the partition {}, which has no nodes", name);
    nodes |= members;
  }
  resolved.restrict_to(nodes, "a place in partition " + listed(names, "or"));
}

bool has_partitions(const Cluster& cluster) {
  return std::ranges::any_of(cluster, [](const Node& node) { return node.traits.contains(partition_trait); });
}

// For arch= and opsys=. Many sites give these as properties, so a property of that name will do too.
void require_trait(ResolvedRequest& resolved, const std::string& name, const std::string& value,
                   const Cluster& cluster) {
  NodeSet nodes(cluster.size());
  for (NodeIndex node = 0; node < cluster.size(); ++node)
    nodes[node] = cluster[node].matches(name, value) || cluster[node].has(value);
  resolved.restrict_to(nodes, fmt::format("{}={}", name, value));
}

}  // namespace

bool ChunkSpec::suits(const Node& node) const {
  return (!exact_cores || node.cores == size) &&
         std::ranges::all_of(properties, [&](const std::string& property) { return node.has(property); }) &&
         std::ranges::all_of(traits,
                             [&](const auto& trait) { return node.matches(trait.first, trait.second); });
}

void ResolvedRequest::fill_in(Consumables& taken, Slots on_host) const {
  for (const Need& need : needs) {
    if (taken[need.resource] == 0) taken.set(need.resource, need.amount_for(on_host));
  }
}

std::int64_t ResolvedRequest::total(std::string_view resource) const {
  const auto need = std::ranges::find(needs, resource, &Need::resource);
  if (need != needs.end()) return need->total;
  const auto global = std::ranges::find(global_needs, resource, &GlobalNeed::resource);
  return global == global_needs.end() ? 0 : global->amount;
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
                           .agreeing_on = request.same};
  if (request.place && request.place->exclusive) resolved.access = Access::single_job;
  if (request.place && !request.place->group.empty()) resolved.agreeing_on.push_back(request.place->group);
  Resolver resolver(request, cluster, resolved);
  resolver.add_generic_resources(policy.global_resources);
  resolver.add_parts();
  if (!request.feature.empty())
    resolved.restrict_to(nodes_satisfying(cluster, request.feature), request.feature);
  if (!request.hosts.empty()) require_hosts(resolved, request.hosts, cluster);
  for (const auto& [name, value] : request.traits) require_trait(resolved, name, value, cluster);
  if (request.mpi) require_mpi(resolved, mpi_choices(request, policy), cluster);
  if (!request.partitions.empty()) require_partitions(resolved, request.partitions, cluster);
  if (has_partitions(cluster)) resolved.agreeing_on.emplace_back(partition_trait);
  if (!resolved.agreeing_on.empty()) resolved.host_groups = group_hosts(cluster, resolved.agreeing_on);
  if (request.node_set) {
    NodeSetPolicy own = *request.node_set;
    own.priority = policy.node_sets.priority;
    own.tolerance = policy.node_sets.tolerance;
    apply_node_sets(resolved, own, cluster);
  } else if (resolved.named.empty() && request.hosts.empty()) {
    // A user who names hosts has chosen them already.
    apply_node_sets(resolved, policy.node_sets, cluster);
  }
  return resolved;
}

NodeSet nodes_in(const std::set<std::string>& partitions, const Cluster& cluster) {
  NodeSet nodes(cluster.size());
  for (NodeIndex node = 0; node < cluster.size(); ++node)
    nodes[node] = partitions.contains(cluster[node].partition());
  return nodes;
}

std::string mpi_type(const Request& request, const Node& node, const PlacementPolicy& policy) {
  if (!request.mpi) return {};
  const auto& choices = mpi_choices(request, policy);
  const auto found = std::ranges::find_if(choices, [&](const std::string& type) { return node.has(type); });
  return found == choices.end() ? "" : *found;
}

}  // namespace berth
