#include "maui_policy/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {

std::string exceeded(const JobCaps& caps, const ResourceCounts& counts, std::optional<Seconds> walltime) {
  if (caps.walltime && walltime > caps.walltime) return "a walltime of " + clock_text(*caps.walltime);
  if (caps.procs && counts[LimitedResource::procs] > *caps.procs) return counted(*caps.procs, "slot");
  if (caps.nodes && counts[LimitedResource::nodes] > *caps.nodes) return counted(*caps.nodes, "node");
  return {};
}

// The lowest value of one cap, among the site's own and those of the job's credentials.
template <typename Amount>
std::optional<Amount> lowest_cap(std::optional<Amount> JobCaps::*cap, const Credentials& credentials,
                                 const SchedulerPolicy& policy) {
  std::optional<Amount> lowest = policy.caps.*cap;
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules == nullptr) continue;
    if (const auto& own = rules->caps.*cap; own && (!lowest || own < lowest)) lowest = own;
  }
  return lowest;
}

// The rules of the job's credentials in Maui's order of precedence, and then SYSCFG's.
boost::container::static_vector<const CredentialRules*, all_credentials.size() + 1> rules_of(
    const Credentials& credentials, const SchedulerPolicy& policy) {
  boost::container::static_vector<const CredentialRules*, all_credentials.size() + 1> all;
  for (const Credential kind : all_credentials) {
    if (const CredentialRules* const rules = policy.rules_for(credentials, kind)) all.push_back(rules);
  }
  all.push_back(&policy.system);
  return all;
}

std::set<std::string> allowed_qos(const Credentials& credentials, const SchedulerPolicy& policy) {
  std::vector<const AccessList*> lists;
  std::set<std::string> defaults;
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    lists.push_back(&rules->qos_list);
    if (!rules->default_qos.empty()) defaults.insert(rules->default_qos);
  }
  const AccessList by_default{defaults};
  lists.push_back(&by_default);
  return combine(lists);
}

// Every job starts with all partitions, unless SYSCFG has a list. A list that only adds changes nothing then.
std::optional<std::set<std::string>> allowed_partitions(const Credentials& credentials,
                                                        const SchedulerPolicy& policy) {
  std::vector<const AccessList*> lists;
  bool restricts = policy.system.partitions.has_value();
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    if (!rules->partitions) continue;
    lists.push_back(&*rules->partitions);
    restricts = restricts || rules->partitions->mode != AccessList::Mode::adds;
  }
  if (!restricts) return std::nullopt;
  std::set<std::string> names = combine(lists);
  // ALL is Maui's name for the whole cluster.
  return names.contains("all") ? std::nullopt : std::optional(std::move(names));
}

std::string refused_account(const Credentials& credentials, const SchedulerPolicy& policy) {
  const std::string& account = credentials[Credential::account];
  if (account.empty()) return {};
  std::vector<std::string> allowed;
  bool is_default = false;
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    allowed.insert(allowed.end(), rules->accounts.begin(), rules->accounts.end());
    is_default = is_default || rules->default_account == account;
  }
  if (allowed.empty() || is_default || std::ranges::count(allowed, account) > 0) return {};
  return fmt::format("no ALIST gives this job the account {}. It may use {}.", quote(account),
                     listed(allowed, "or"));
}

void apply_partitions(ResolvedRequest& resolved, const HostRules& rules, const Cluster& cluster) {
  if (!rules.default_partition.empty()) {
    if (NodeSet first = nodes_in({rules.default_partition}, cluster); !first.all())
      resolved.preferred = std::move(first);
  }
  if (!rules.partitions) return;
  const NodeSet nodes = nodes_in(*rules.partitions, cluster);
  if (nodes.none()) {
    resolved.why_impossible = "has no nodes to run on, because no PLIST gives it a partition that has any";
  } else if (!nodes.all()) {
    resolved.restrict_to(nodes, fmt::format("a place in the partitions of its PLIST ({})",
                                            listed({rules.partitions->begin(), rules.partitions->end()})));
  }
}

}  // namespace

Credentials with_defaults(Credentials credentials, const std::string& asked_qos,
                          const SchedulerPolicy& policy) {
  // The account comes first, because it may bring a QOS. Of several defaults, the first wins.
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    if (credentials[Credential::account].empty()) credentials[Credential::account] = rules->default_account;
  }
  const auto all = rules_of(credentials, policy);
  const bool has_defaults =
      std::ranges::any_of(all, [](const CredentialRules* rules) { return !rules->default_qos.empty(); });
  if (asked_qos.empty() && !has_defaults) return credentials;
  const std::set<std::string> allowed = allowed_qos(credentials, policy);
  for (const CredentialRules* const rules : all) {
    if (credentials[Credential::qos].empty() && allowed.contains(rules->default_qos))
      credentials[Credential::qos] = rules->default_qos;
  }
  if (asked_qos.empty()) return credentials;
  if (!allowed.contains(asked_qos)) {
    throw Error(fmt::format("no QLIST or QDEF gives this job the QOS {}.", quote(asked_qos)),
                allowed.empty() ? "Leave out qos=."
                                : "Ask for " + listed({allowed.begin(), allowed.end()}, "or") + ".");
  }
  credentials[Credential::qos] = asked_qos;
  return credentials;
}

std::optional<Seconds> default_walltime(const Credentials& credentials, const SchedulerPolicy& policy) {
  const std::optional<Seconds> longest = lowest_cap(&JobCaps::walltime, credentials, policy);
  std::optional<Seconds> stated;
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules != nullptr && !stated) stated = rules->default_walltime;
  }
  return stated && longest ? std::min(stated, longest) : stated ? stated : longest;
}

JobFlags flags_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  JobFlags flags;
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    for (const auto flag : all_job_flags) flags.*flag = flags.*flag || rules->flags.*flag;
  }
  return flags;
}

HostRules host_rules_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  HostRules host_rules{.most_hosts = lowest_cap(&JobCaps::nodes, credentials, policy),
                       .partitions = allowed_partitions(credentials, policy),
                       .dedicated = flags_for(credentials, policy).dedicated};
  if (policy.rules_for(credentials, Credential::queue) != nullptr)
    host_rules.queue = credentials[Credential::queue];
  for (const CredentialRules* const rules : rules_of(credentials, policy)) {
    if (host_rules.default_partition.empty()) host_rules.default_partition = rules->default_partition;
  }
  return host_rules;
}

ResolvedRequest resolve(const Request& request, const HostRules& host_rules, const Cluster& cluster,
                        const SchedulerPolicy& policy) {
  ResolvedRequest resolved = resolve(request, cluster, policy.placement);
  resolved.most_hosts = host_rules.most_hosts;
  if (host_rules.dedicated) resolved.access = Access::single_job;
  apply_partitions(resolved, host_rules, cluster);
  const CredentialRules* const rules = policy.rules[Credential::queue].find(host_rules.queue);
  if (rules == nullptr) return resolved;
  resolved.access = std::max(resolved.access, rules->access);
  for (const std::string& feature : rules->features)
    resolved.restrict_to(nodes_with(cluster, feature), feature);
  if (!rules->hosts.empty()) {
    NodeSet hosts(cluster.size());
    for (const NodeIndex node : nodes_matching(cluster, rules->hosts)) hosts.set(node);
    resolved.restrict_to(hosts, "a place in queue " + host_rules.queue);
  }
  return resolved;
}

ResourceCounts counts_of(const ResolvedRequest& resolved, std::size_t hosts) {
  constexpr std::int64_t mebibyte = 1 << 20;
  return {{1, resolved.slots.count, static_cast<std::int64_t>(hosts),
           (resolved.total(resource::memory) + mebibyte / 2) / mebibyte}};
}

std::string exceeded_cap(const ResourceCounts& counts, std::optional<Seconds> walltime,
                         const Credentials& credentials, const SchedulerPolicy& policy) {
  if (const std::string cap = exceeded(policy.caps, counts, walltime); !cap.empty())
    return fmt::format("this site allows a job at most {}.", cap);
  for (const Credential kind : all_credentials) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (const std::string cap = rules == nullptr ? "" : exceeded(rules->caps, counts, walltime); !cap.empty())
      return fmt::format("{}CFG[{}] allows a job at most {}.", credential_names[kind], credentials[kind],
                         cap);
  }
  return refused_account(credentials, policy);
}

}  // namespace berth
