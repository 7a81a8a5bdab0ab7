#include "nodeagent/grant_environment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/text.hpp"

namespace berth {
namespace {

constexpr const char* tag_variable = "BERTH_GRANT";

// PSM's limit variable does not say whether the user set it or berth did. So berth also exports the granted
// number and the user's own limit. The next node can then tell the user's limit from this node's grant.
constexpr const char* granted_variable = "BERTH_CONTEXTS";
constexpr const char* user_limit_variable = "BERTH_CONTEXTS_WISHED";

std::optional<Contexts> contexts_in(const Environment& environment, std::string_view name) {
  const auto count = parse_integer(trim(variable(environment, name).value_or("")));
  if (!count || *count < 0) return std::nullopt;
  return Contexts{*count};
}

std::optional<Contexts> user_limit(const AdapterFamily& family, const Environment& current) {
  const auto limit = contexts_in(current, family.limit_variable);
  const auto granted = contexts_in(current, granted_variable);
  const auto wanted = contexts_in(current, user_limit_variable);
  const bool set_by_berth = granted && limit == std::min(*granted, wanted.value_or(*granted));
  if (set_by_berth) return wanted;
  // PSM reads a limit of 0 as 1.
  return limit ? std::optional(std::max(*limit, Contexts{1})) : std::nullopt;
}

void clear_previous_grant(EnvironmentChange& change, const Environment& current) {
  const auto previous = contexts_in(current, granted_variable);
  if (!previous) return;
  const auto clear = [&](std::string_view name) {
    if (current.contains(name)) change.unset.emplace(name);
  };
  clear(granted_variable);
  clear(user_limit_variable);
  for (const AdapterFamily& family : adapter_families()) {
    if (*previous == Contexts{}) {
      clear(family.devices_variable);
      continue;
    }
    clear(family.unit_variable);
    clear(family.limit_variable);
    for (const std::string_view extra_variable : family.extra_variables)
      clear(split_assignment(extra_variable).name);
  }
}

void add_contexts(EnvironmentChange& change, const Grant& grant, const Environment& current) {
  const AdapterFamily& family = *grant.family;
  const Contexts granted = total(grant.contexts);
  change.set[granted_variable] = std::to_string(granted.count);
  if (granted == Contexts{}) {
    change.set.emplace(family.devices_variable, "self,shm");
    return;
  }

  const auto wanted = user_limit(family, current);
  change.set.emplace(family.limit_variable,
                     std::to_string(std::min(granted, wanted.value_or(granted)).count));
  if (wanted) change.set[user_limit_variable] = std::to_string(wanted->count);
  if (wanted && *wanted > granted && contexts_in(current, family.limit_variable) > granted) {
    change.notice = fmt::format("{}={} is cut to {}, this job's share of the node's contexts.",
                                family.limit_variable, *wanted, granted);
  }

  if (grant.contexts.size() == 1) {
    change.set.emplace(family.unit_variable, std::to_string(grant.contexts.begin()->first));
  } else {
    change.unset.emplace(family.unit_variable);
  }
  for (const std::string_view extra_variable : family.extra_variables) {
    if (const auto [name, value] = split_assignment(extra_variable); value) {
      change.set.emplace(name, *value);
    } else {
      change.unset.emplace(name);
    }
  }
}

// An empty list hides every GPU. ROCm's variable has no use for NVIDIA's devices. AMD's HIP reads CUDA's
// variable too, and takes its numbers for places in ROCm's list.
void add_gpus(EnvironmentChange& change, const std::vector<Gpu>& gpus) {
  std::vector<std::string> for_cuda;
  std::vector<int> for_rocm;
  for (const Gpu& gpu : gpus) {
    const int number = gpu.is_amd ? static_cast<int>(for_rocm.size()) : gpu.number;
    for_cuda.push_back(gpu.uuid.empty() ? std::to_string(number) : gpu.uuid);
    if (gpu.uuid.empty()) for_rocm.push_back(gpu.number);
  }
  change.set[cuda_variable] = fmt::to_string(fmt::join(for_cuda, ","));
  change.set[rocm_variable] = fmt::to_string(fmt::join(for_rocm, ","));
}

}  // namespace

void EnvironmentChange::apply_to(Environment& environment) const {
  for (const std::string& name : unset) environment.erase(name);
  for (const auto& [name, value] : set) environment[name] = value;
}

std::string EnvironmentChange::shell_lines() const {
  std::string lines;
  for (const auto& [name, value] : set) lines += fmt::format("export {}={}\n", name, shell_word(value));
  for (const std::string& name : unset) lines += fmt::format("unset {}\n", name);
  return lines;
}

bool sharing_is_off(const Environment& environment, const AdapterFamily* family) {
  return std::ranges::any_of(adapter_families(), [&](const AdapterFamily& each) {
    const std::string value = lower_case(variable(environment, each.sharing_variable).value_or(""));
    // As PSM reads it: "false" and "off" leave sharing on.
    char* end = nullptr;
    const bool is_zero = std::strtoul(value.c_str(), &end, 0) == 0 && end != value.c_str();
    return (family == nullptr || family == &each) && (value.starts_with('n') || is_zero);
  });
}

std::string grant_tag(const Grant& grant) {
  return fmt::format("{}={}", tag_variable, grant.tempdir.filename().native());
}

EnvironmentChange grant_environment(const Grant& grant, const Environment& current) {
  EnvironmentChange change{.set = {{"TMPDIR", grant.tempdir}, {tag_variable, grant.tempdir.filename()}}};
  clear_previous_grant(change, current);
  if (grant.family != nullptr) add_contexts(change, grant, current);
  // On the node that it was set for, the list is kept, since the job's script may have narrowed it.
  const bool is_set_for_this_node = variable(current, tag_variable) == grant.tempdir.filename().native();
  if (grant.gpus && !(is_set_for_this_node && current.contains(cuda_variable))) add_gpus(change, *grant.gpus);
  std::erase_if(change.unset, [&](const std::string& name) { return change.set.contains(name); });
  return change;
}

EnvironmentChange grantless_environment(const Environment& current) {
  EnvironmentChange change;
  clear_previous_grant(change, current);
  if (const auto tag = variable(current, tag_variable)) {
    change.unset.emplace(tag_variable);
    if (variable(current, "TMPDIR").value_or("").ends_with(*tag)) change.unset.emplace("TMPDIR");
  }
  return change;
}

void check_context_limit(const AdapterFamily& family, const Claim& claim, const Environment& current) {
  const auto limit = user_limit(family, current);
  // With sharing turned off, PSM does not read the limit.
  if (!limit || !claim.needs_fabric || sharing_is_off(current, &family)) return;
  const Contexts need{divide_rounding_up(claim.ranks.count, family.ranks_per_context)};
  if (need <= *limit) return;
  throw Error(fmt::format("{}={} is too low: that carries {}, and this node has {}.", family.limit_variable,
                          *limit, counted(limit->count * family.ranks_per_context, "rank"), claim.ranks),
              fmt::format("Unset it, or raise it to {}.", need));
}

Grant usable_grant(Grant grant, const Environment& current) {
  const Contexts need{grant.claim.ranks.count};
  if (grant.family == nullptr || !sharing_is_off(current, grant.family) || total(grant.contexts) >= need)
    return grant;
  if (grant.claim.needs_fabric)
    throw too_few_contexts({.ranks = grant.claim.ranks, .shares_contexts = false}, need,
                           total(grant.contexts));
  grant.contexts.clear();
  return grant;
}

}  // namespace berth
