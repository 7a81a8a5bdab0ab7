#include "queue/server_rules.hpp"

#include <fmt/ranges.h>

#include <fnmatch.h>

#include "base/text.hpp"
#include "maui_policy/features.hpp"

namespace berth::torque {
namespace {

// Torque takes 0 for no limit.
std::optional<std::int64_t> limit_of(const Status& status, std::string_view attribute) {
  const auto limit = parse_integer(status[attribute]);
  return limit > 0 ? limit : std::nullopt;
}

SharedRules read_shared_rules(const Status& status) {
  return {limit_of(status, "max_running"), limit_of(status, "max_user_run"),
          limit_of(status, "max_group_run"), status["resources_default.neednodes"]};
}

void limit_jobs(Limits& limits, std::optional<std::int64_t> most) {
  if (most && !limits[LimitedResource::jobs]) limits[LimitedResource::jobs] = Limit{*most, *most};
}

void limit_jobs_of_each(RulesByName& rules, std::optional<std::int64_t> most) {
  if (!most) return;
  if (!rules.fallback) rules.fallback.emplace();
  limit_jobs(rules.fallback->limits, most);
  for (auto& [name, own] : rules.named) limit_jobs(own.limits, most);
}

// The hosts and properties in one part of a node specification: "fat" and "ib" in "2:ppn=4:fat:ib#shared".
std::vector<std::string> names_in_part(std::string_view part) {
  std::vector<std::string> names;
  for (const std::string_view field : split(part.substr(0, part.find('#')), ':')) {
    if (!field.empty() && !parse_integer(field) && field.find('=') == std::string_view::npos)
      names.emplace_back(field);
  }
  return names;
}

// Keeps a queue's jobs to some nodes, by their names.
class HostFilter {
 public:
  explicit HostFilter(const Cluster& cluster) : cluster_(cluster), names_(cluster) {}

  bool is_host(const std::string& name) const { return names_.find(name).has_value(); }

  // The nodes that could serve at least one part of the specification.
  NodeSet serving(std::string_view specification) const {
    NodeSet nodes(cluster_.size());
    for (const std::string_view part : split(specification, '+')) {
      NodeSet suitable = ~NodeSet(cluster_.size());
      for (const std::string& name : names_in_part(part))
        suitable &= is_host(name) ? named(name) : nodes_with(cluster_, name);
      nodes |= suitable;
    }
    return nodes;
  }

  // In Torque's access lists the first entry that matches decides, "-" denies, and "*" is a wildcard.
  NodeSet in_access_list(std::string_view list) const {
    NodeSet allowed(cluster_.size());
    NodeSet denied(cluster_.size());
    for (std::string_view entry : split(list, ',')) {
      entry = trim(entry);
      const bool denies = entry.starts_with('-');
      if (denies || entry.starts_with('+')) entry.remove_prefix(1);
      (denies ? denied : allowed) |= named(std::string(entry)) - (allowed | denied);
    }
    return allowed;
  }

  // Writes the nodes as a Maui HOSTLIST. An empty list would stand for all nodes, so no nodes become a
  // pattern that matches nothing.
  std::string host_list(const NodeSet& nodes) const {
    std::vector<std::string_view> names;
    for (NodeIndex node = 0; node < cluster_.size(); ++node) {
      if (nodes[node]) names.emplace_back(cluster_[node].name);
    }
    return names.empty() ? "^$" : fmt::to_string(fmt::join(names, ","));
  }

 private:
  NodeSet named(const std::string& pattern) const {
    NodeSet nodes(cluster_.size());
    if (const auto node = names_.find(pattern)) return nodes.set(*node);
    for (NodeIndex node = 0; node < cluster_.size() && pattern.find('*') != std::string::npos; ++node)
      nodes[node] = ::fnmatch(pattern.c_str(), cluster_[node].name.c_str(), FNM_CASEFOLD) == 0;
    return nodes;
  }

  const Cluster& cluster_;
  NodeNames names_;
};

void restrict_nodes(CredentialRules& rules, const QueueRules& queue, const Cluster& cluster) {
  const HostFilter filter(cluster);
  if (rules.hosts.empty() && !queue.hosts.empty())
    rules.hosts = filter.host_list(filter.in_access_list(queue.hosts));

  // Plain properties stay properties, so that `berth why` can name them.
  const std::string& needed = queue.shared.needed_nodes;
  const std::vector<std::string> names = names_in_part(needed);
  if (needed.find('+') == std::string::npos &&
      std::ranges::none_of(names, [&](const std::string& name) { return filter.is_host(name); })) {
    rules.features.insert(rules.features.end(), names.begin(), names.end());
    return;
  }
  NodeSet listed(cluster.size());
  for (const NodeIndex node : nodes_matching(cluster, rules.hosts.empty() ? "ALL" : rules.hosts))
    listed.set(node);
  rules.hosts = filter.host_list(listed & filter.serving(needed));
}

void apply_queue(const QueueRules& queue, CredentialRules& rules, const Cluster& cluster) {
  limit_jobs(rules.limits, queue.shared.most_running);
  if (const auto most = queue.shared.most_running_for_a_user)
    limit_jobs(rules.sublimits[{Credential::user, ""}], most);
  if (const auto most = queue.shared.most_running_for_a_group)
    limit_jobs(rules.sublimits[{Credential::group, ""}], most);
  if (rules.priority == 0) rules.priority = static_cast<double>(queue.priority);
  if (!rules.caps.nodes) rules.caps.nodes = queue.most_nodes_for_a_job;
  if (!rules.caps.procs) rules.caps.procs = queue.most_slots_for_a_job;
  restrict_nodes(rules, queue, cluster);
}

}  // namespace

bool is_routing_queue(const Status& queue) { return lower_case(queue["queue_type"]).starts_with('r'); }

QueueRules read_queue(const Status& status) {
  return {
      .started = status.is_true("started"),
      .shared = read_shared_rules(status),
      // As in Maui, a list of hosts that the server does not enforce on submitters names the queue's nodes.
      .hosts = status.is_true("acl_host_enable") ? "" : status["acl_hosts"],
      .priority = parse_integer(status["Priority"]).value_or(0),
      .most_nodes_for_a_job = limit_of(status, "resources_max.nodect"),
      .most_slots_for_a_job = limit_of(status, "resources_max.ncpus")};
}

ServerRules read_server(const Status& server, const std::vector<Status>& queues) {
  ServerRules rules{read_shared_rules(server), server.is_true("job_exclusive_on_use")};
  for (const Status& status : queues) {
    std::string& needed = (rules.queues[status.name] = read_queue(status)).shared.needed_nodes;
    if (needed.empty()) needed = rules.shared.needed_nodes;
  }
  return rules;
}

void apply_rules(const ServerRules& server, Site& site) {
  auto& rules = site.policy.rules;
  limit_jobs_of_each(rules[Credential::user], server.shared.most_running_for_a_user);
  limit_jobs_of_each(rules[Credential::group], server.shared.most_running_for_a_group);
  limit_jobs(site.policy.system.limits, server.shared.most_running);
  if (server.one_job_to_a_node) {
    for (Node& node : site.cluster) node.access = Access::single_job;
  }
  RulesByName& classes = rules[Credential::queue];
  for (const auto& [name, queue] : server.queues) {
    // A queue without rules gets no entry, so that its jobs can share equivalence classes with other queues'
    // jobs.
    if (queue == QueueRules{queue.started}) continue;
    apply_queue(queue,
                classes.named.try_emplace(name, classes.fallback.value_or(CredentialRules{})).first->second,
                site.cluster);
  }
}

}  // namespace berth::torque
