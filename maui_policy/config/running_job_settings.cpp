// The parameters about jobs that already run, and about the load that they put on their nodes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "maui_policy/config/readers.hpp"

namespace berth {
namespace {

// This is in the order of JobAction.
constexpr auto action_names = std::to_array<std::string_view>({"REQUEUE", "SUSPEND", "CANCEL"});

// These are in the order of UsageRule::Resource. Maui accepts a name with or without a last S.
constexpr auto resource_names = std::to_array<std::string_view>({"PROC", "MEM", "SWAP"});

std::optional<UsageRule::Resource> resource_named(std::string_view name) {
  if (name.ends_with('S') || name.ends_with('s')) name.remove_suffix(1);
  return find_enum<UsageRule::Resource>(resource_names, name);
}

Verdict read_preemption(const Setting& setting, std::optional<JobAction>& action) {
  action = find_enum<JobAction>(action_names, setting.value);
  if (action) return honoured;
  if (!find_name(std::to_array<std::string_view>({"CHECKPOINT", "OVERCOMMIT"}), setting.value))
    setting.refuse("Use REQUEUE, SUSPEND or CANCEL.");
  return unsupported("no job is preempted until it is REQUEUE, SUSPEND or CANCEL");
}

// "MEM:ALWAYS:CANCEL PROC:EXTENDEDVIOLATION:REQUEUE:00:10:00"
Verdict read_usage_rules(const Setting& setting, std::vector<UsageRule>& rules) {
  constexpr auto policies =
      std::to_array<std::string_view>({"ALWAYS", "EXTENDEDVIOLATION", "BLOCKEDWORKLOADONLY", "NONE"});
  Verdict verdict = honoured;
  for (const std::string& item : setting.list(",")) {
    const auto fields = split(item, ':');
    const auto policy = fields.size() >= 3 ? find_name(policies, fields[1]) : std::nullopt;
    const auto action = policy ? find_enum<JobAction>(action_names, fields[2]) : std::nullopt;
    if (!action)
      setting.refuse("Write it like MEM:ALWAYS:CANCEL, or PROC:EXTENDEDVIOLATION:REQUEUE:00:10:00.");
    const auto resource = resource_named(fields[0]);
    if (!resource) {
      // Every job is ended at its walltime in any case.
      if (!same_ignoring_case(fields[0], "WALLTIME"))
        verdict = unsupported("berth measures only PROC, MEM and SWAP");
      continue;
    }
    std::erase_if(rules, [&](const UsageRule& rule) { return rule.resource == resource; });
    // Maui does nothing under the last two.
    if (*policy >= 2) continue;
    Setting grace = setting;
    grace.value = fmt::to_string(fmt::join(fields.begin() + 3, fields.end(), ":"));
    rules.push_back({*resource, *action, *policy == 0 || grace.value.empty() ? Seconds{} : grace.duration()});
  }
  return verdict;
}

// "COMBINED", or "DEDICATED:PROCS COMBINED:MEM"
Verdict read_availability(const Setting& setting, LoadPolicy& policy) {
  constexpr auto policies = std::to_array<std::string_view>({"DEDICATED", "COMBINED", "UTILIZED"});
  Verdict verdict = honoured;
  for (const std::string& item : setting.list(",")) {
    const auto fields = split(item, ':');
    const auto position = find_name(policies, fields.front());
    const auto resource = resource_named(fields.back());
    if (!position || fields.size() > 2 ||
        (fields.size() == 2 && !resource && !same_ignoring_case(fields[1], "DISK")))
      setting.refuse("Write it like COMBINED, or DEDICATED:PROCS COMBINED:MEM.");
    const bool is_for_procs = fields.size() == 1 || resource == UsageRule::Resource::procs;
    const bool is_for_memory = fields.size() == 1 || resource == UsageRule::Resource::memory;
    if (is_for_procs) policy.counts_procs = *position > 0;
    if (is_for_memory) policy.counts_memory = *position > 0;
    // No job asks berth for swap or disk, so their policies change nothing.
    if (*position == 2 && (is_for_procs || is_for_memory))
      verdict = unsupported("berth uses COMBINED in place of UTILIZED, and never gives away what a job has");
  }
  return verdict;
}

}  // namespace

std::optional<Seconds> read_overrun(const Setting& setting) {
  return setting.value == "-1" ? std::nullopt : std::optional(setting.duration());
}

std::optional<double> read_max_load(const Setting& setting) {
  return setting.number() > 0 ? std::optional(setting.number()) : std::nullopt;
}

OptionalVerdict read_running_job_setting(const Setting& setting, SchedulerPolicy& policy) {
  const std::string& name = setting.parameter;
  if (name == "PREEMPTPOLICY" || name == "PREEMPTIONPOLICY")
    return read_preemption(setting, policy.preemption);
  if (name == "RESOURCELIMITPOLICY") return read_usage_rules(setting, policy.usage_rules);
  if (name == "NODEAVAILABILITYPOLICY") return read_availability(setting, policy.load);
  if (name == "WCVIOLATIONACTION")
    return same_ignoring_case(setting.value, "CANCEL") ? honoured : unsupported("berth cancels such a job");
  if (name == "JOBMAXOVERRUN") {
    policy.overrun = read_overrun(setting);
  } else if (name == "NODEMAXLOAD") {
    policy.load.max_load = read_max_load(setting);
  } else if (name == "NODELOADPOLICY") {
    policy.load.adjusts_procs =
        setting.choice(std::to_array<std::string_view>({"ADJUSTSTATE", "ADJUSTPROCS"})) == 1;
  } else {
    return std::nullopt;
  }
  return honoured;
}

}  // namespace berth
