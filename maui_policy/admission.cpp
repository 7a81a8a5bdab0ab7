#include "maui_policy/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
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

}  // namespace

Credentials with_defaults(Credentials credentials, const std::string& asked_qos,
                          const SchedulerPolicy& policy) {
  std::set<std::string> allowed;
  // The credentials are listed in Maui's order of precedence, so the first default that is found wins.
  for (const Credential kind :
       {Credential::user, Credential::group, Credential::account, Credential::queue}) {
    const CredentialRules* const rules = policy.rules_for(credentials, kind);
    if (rules == nullptr) continue;
    if (credentials[Credential::account].empty()) credentials[Credential::account] = rules->default_account;
    if (credentials[Credential::qos].empty()) credentials[Credential::qos] = rules->default_qos;
    if (!rules->default_qos.empty()) allowed.insert(rules->default_qos);
    allowed.insert(rules->allowed_qos.begin(), rules->allowed_qos.end());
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

std::optional<std::int64_t> most_hosts_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  return lowest_cap(&JobCaps::nodes, credentials, policy);
}

ResolvedRequest resolve(const Request& request, const Credentials& credentials, const Cluster& cluster,
                        const SchedulerPolicy& policy) {
  ResolvedRequest resolved = resolve(request, cluster, policy.placement);
  resolved.most_hosts = most_hosts_for(credentials, policy);
  const CredentialRules* const rules = policy.rules_for(credentials, Credential::queue);
  if (rules == nullptr) return resolved;
  resolved.access = std::max(resolved.access, rules->access);
  for (const std::string& feature : rules->features)
    resolved.restrict_to(nodes_with(cluster, feature), feature);
  if (!rules->hosts.empty()) {
    NodeSet hosts(cluster.size());
    for (const NodeIndex node : nodes_matching(cluster, rules->hosts)) hosts.set(node);
    resolved.restrict_to(hosts, "a place in queue " + credentials[Credential::queue]);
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
  return {};
}

}  // namespace berth
