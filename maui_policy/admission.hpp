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

JobFlags flags_for(const Credentials& credentials, const SchedulerPolicy& policy);

// All that a job's credentials say about the hosts that it may have.
struct HostRules {
  // The job's queue, if that has rules of its own. Otherwise it is empty.
  std::string queue;
  // The lowest MAXNODEPERJOB.
  std::optional<std::int64_t> most_hosts;
  // The partitions that the job may use. This is absent if it may use all.
  std::optional<std::set<std::string>> partitions;
  std::string default_partition;
  bool dedicated = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const HostRules&, const HostRules&) = default;
};

HostRules host_rules_for(const Credentials& credentials, const SchedulerPolicy& policy);

// Resolves the request, and then applies the rules, with the hosts, features and access policy of their
// queue.
ResolvedRequest resolve(const Request& request, const HostRules& host_rules, const Cluster& cluster,
                        const SchedulerPolicy& policy);

// What the job counts for against MAXJOB, MAXPROC, MAXNODE and MAXMEM, if it runs on this many hosts.
ResourceCounts counts_of(const ResolvedRequest& resolved, std::size_t hosts);

// A sentence that names the cap on single jobs that this job exceeds, or the ALIST that lacks its account. It
// is empty if there is none.
std::string exceeded_cap(const ResourceCounts& counts, std::optional<Seconds> walltime,
                         const Credentials& credentials, const SchedulerPolicy& policy);

}  // namespace berth
