#pragma once

#include <optional>
#include <string>

#include "maui_policy/resolved_request.hpp"
#include "maui_policy/scheduler_policy.hpp"

// Applies the rules of a job's credentials: the defaults that they give it, and the caps that they set.
namespace berth {

// Adds the account and the QOS that the site gives by default. Throws if `asked_qos` is not allowed.
Credentials with_defaults(Credentials credentials, const std::string& asked_qos,
                          const SchedulerPolicy& policy);

// The walltime of a job that states none: the site's default, or else the longest that the caps allow.
std::optional<Seconds> default_walltime(const Credentials& credentials, const SchedulerPolicy& policy);

// The lowest MAXNODEPERJOB that applies to a job with these credentials.
std::optional<std::int64_t> most_hosts_for(const Credentials& credentials, const SchedulerPolicy& policy);

// Resolves the request, and then restricts it to the hosts, features and access policy of the job's queue,
// and to its MAXNODEPERJOB.
ResolvedRequest resolve(const Request& request, const Credentials& credentials, const Cluster& cluster,
                        const SchedulerPolicy& policy);

// What the job counts for against limits, if it runs on this many hosts.
ResourceCounts counts_of(const ResolvedRequest& resolved, std::size_t hosts);

// A sentence that names the cap on single jobs that this job exceeds. It is empty if the job exceeds none.
std::string exceeded_cap(const ResourceCounts& counts, std::optional<Seconds> walltime,
                         const Credentials& credentials, const SchedulerPolicy& policy);

}  // namespace berth
