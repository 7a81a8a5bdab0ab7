#pragma once

#include <optional>
#include <string>

#include "maui_policy/resolved_request.hpp"
#include "maui_policy/scheduler_policy.hpp"

// What a job's credentials add to its request, and forbid it.
namespace berth {

// Adds the account and the QOS that the site gives by default. Throws if `asked_qos` is not allowed.
Credentials with_defaults(Credentials credentials, const std::string& asked_qos,
                          const SchedulerPolicy& policy);

// For a job that states none: the default walltime, or else the longest allowed.
std::optional<Seconds> default_walltime(const Credentials& credentials, const SchedulerPolicy& policy);

// The lowest MAXNODEPERJOB that applies to a job with these credentials.
std::optional<std::int64_t> most_hosts_for(const Credentials& credentials, const SchedulerPolicy& policy);

// The request, within the hosts, features and access policy of its queue, and within its cap on hosts.
Demand resolve(const Request& request, const Credentials& credentials, const Cluster& cluster,
               const SchedulerPolicy& policy);

// What a job counts for on so many hosts.
Tally tally_of(const Demand& demand, std::size_t hosts);

// If a cap on single jobs forbids this one: a sentence that says so.
std::string exceeded_cap(const Tally& tally, std::optional<Seconds> walltime, const Credentials& credentials,
                         const SchedulerPolicy& policy);

}  // namespace berth
