#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/access_list.hpp"
#include "maui_policy/enum_array.hpp"
#include "maui_policy/policy.hpp"

namespace berth {

// The kinds of identity by which Maui sets priorities and limits. Maui calls a queue a class.
enum class Credential { user, group, account, queue, qos };
inline constexpr std::array all_credentials = {Credential::user, Credential::group, Credential::account,
                                               Credential::queue, Credential::qos};
template <class Value>
using PerCredential = EnumArray<Credential, Value, all_credentials.size()>;
inline constexpr PerCredential<std::string_view> credential_names = {
    {"USER", "GROUP", "ACCOUNT", "CLASS", "QOS"}};

// A job's user, group, account, queue and QOS. An empty name means that the job has no such credential.
using Credentials = PerCredential<std::string>;

// What the limits count. Memory is in MiB, as in Maui. A job's processor equivalents are its slots, or its
// share of the cluster's memory in slots if that is more. The last two count the seconds of walltime that are
// left, times the job's slots or just once.
enum class LimitedResource { jobs, procs, nodes, memory, equivalents, proc_seconds, walltime };
inline constexpr std::array all_limited_resources = {
    LimitedResource::jobs,    LimitedResource::procs,       LimitedResource::nodes,
    LimitedResource::memory,  LimitedResource::equivalents, LimitedResource::proc_seconds,
    LimitedResource::walltime};
template <class Value>
using PerLimitedResource = EnumArray<LimitedResource, Value, all_limited_resources.size()>;
// A limit's name has MAX before one of these. A limit on idle jobs has MAXI.
inline constexpr PerLimitedResource<std::string_view> limit_names = {
    {"JOB", "PROC", "NODE", "MEM", "PE", "PS", "WC"}};

using ResourceCounts = PerLimitedResource<std::int64_t>;

// A limit on what running jobs use together. A job may exceed the soft limit only with resources that no job
// within its soft limits can use.
struct Limit {
  std::int64_t soft = 0;
  std::int64_t hard = 0;
};
using Limits = PerLimitedResource<std::optional<Limit>>;

inline bool has_any(const Limits& limits) {
  return std::ranges::any_of(limits.values, [](const auto& limit) { return limit.has_value(); });
}

// FSTARGET: the percentage of the cluster's usage that a credential should get.
struct ShareTarget {
  // A floor only ever raises priority, and a ceiling only lowers it.
  enum class Kind { target, floor, ceiling };
  double percent = 0;
  Kind kind = Kind::target;
};

// The most that one job may ask for, as MAX.WCLIMIT, MAXPROCPERJOB and MAXNODEPERJOB set it. A Limit, in
// contrast, applies to the sum over running jobs.
struct JobCaps {
  std::optional<Seconds> walltime;
  std::optional<std::int64_t> procs;
  std::optional<std::int64_t> nodes;
};

// The flags of QFLAGS and JOBFLAGS. A job has those of all its credentials.
struct JobFlags {
  bool preemptor = false;
  bool preemptee = false;
  // The job has its nodes to itself.
  bool dedicated = false;
  bool no_backfill = false;
  bool no_reservation = false;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const JobFlags&, const JobFlags&) = default;
};
inline constexpr std::array all_job_flags = {&JobFlags::preemptor, &JobFlags::preemptee, &JobFlags::dedicated,
                                             &JobFlags::no_backfill, &JobFlags::no_reservation};

// One USERCFG, GROUPCFG, ACCOUNTCFG, CLASSCFG or QOSCFG, with what it inherits from DEFAULT.
struct CredentialRules {
  double priority = 0;
  std::optional<ShareTarget> share;
  Limits limits;
  // MAXIJOB and its like, which count the jobs that wait and may start.
  Limits idle_limits;
  // MAXGPU and MAXGRES[NAME], by the name of the resource.
  std::map<std::string, Limit> consumable_limits;
  // Limits such as MAXJOB[USER], which count only the jobs that also have the other credential. An empty name
  // applies the limit separately to each user, group and so on.
  std::map<std::pair<Credential, std::string>, Limits> sublimits;
  JobCaps caps;
  std::optional<Seconds> default_walltime;
  std::string default_account;
  std::string default_qos;
  AccessList qos_list;
  // ALIST. If any of a job's credentials has one, the job's account must be in one.
  std::vector<std::string> accounts;
  // These names are in lower case. A credential without PLIST or PDEF has no list.
  std::optional<AccessList> partitions;
  std::string default_partition;
  // The partitions are those of the DEFAULT entry.
  bool inherits_partitions = false;
  JobFlags flags;
  // OVERRUN, which only a queue has. It takes the place of JOBMAXOVERRUN.
  std::optional<Seconds> overrun;

  // These three restrict the nodes that the jobs may use. Only a queue has them.
  std::string hosts;
  std::vector<std::string> features;
  Access access = Access::shared;
};

// The rules for one kind of credential. `fallback` is the DEFAULT entry.
struct RulesByName {
  std::map<std::string, CredentialRules, std::less<>> named;
  std::optional<CredentialRules> fallback;

  // Returns null if nothing is configured for the name.
  const CredentialRules* find(std::string_view name) const {
    if (name.empty()) return nullptr;
    const auto found = named.find(name);
    return found != named.end() ? &found->second : fallback ? &*fallback : nullptr;
  }
};

}  // namespace berth
