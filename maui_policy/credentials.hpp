#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/policy.hpp"

namespace berth {

// A value for each member of an enum.
template <class Enum, class Value, std::size_t size>
// An array that is indexed by the members of an enum.
struct EnumArray {
  std::array<Value, size> values{};

  Value& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  const Value& operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
};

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

// What MAXJOB, MAXPROC, MAXNODE and MAXMEM count. Memory is in MiB, as in Maui.
enum class LimitedResource { jobs, procs, nodes, memory };
inline constexpr std::array all_limited_resources = {LimitedResource::jobs, LimitedResource::procs,
                                                     LimitedResource::nodes, LimitedResource::memory};
template <class Value>
using PerLimitedResource = EnumArray<LimitedResource, Value, all_limited_resources.size()>;
inline constexpr PerLimitedResource<std::string_view> limit_names = {
    {"MAXJOB", "MAXPROC", "MAXNODE", "MAXMEM"}};

using ResourceCounts = PerLimitedResource<std::int64_t>;

// A limit on what running jobs use together. A job may exceed the soft limit only with resources that no job
// within its soft limits can use.
struct Limit {
  std::int64_t soft = 0;
  std::int64_t hard = 0;
};
using Limits = PerLimitedResource<std::optional<Limit>>;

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

// One USERCFG, GROUPCFG, ACCOUNTCFG, CLASSCFG or QOSCFG, with what it inherits from DEFAULT.
struct CredentialRules {
  double priority = 0;
  std::optional<ShareTarget> share;
  Limits limits;
  // Limits such as MAXJOB[USER], which count only the jobs that also have the other credential. An empty name
  // applies the limit separately to each user, group and so on.
  std::map<std::pair<Credential, std::string>, Limits> sublimits;
  JobCaps caps;
  std::optional<Seconds> default_walltime;
  std::string default_account;
  std::string default_qos;
  std::vector<std::string> allowed_qos;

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
