#include "nodeagent/grant_environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/text.hpp"

namespace berth {
namespace {

constexpr const char* mark_variable = "BERTH_GRANT";

// PSM's limit variable alone does not say who set it. These two travel with it, so that the next node
// can tell the user's wish from the previous node's grant.
constexpr const char* granted_variable = "BERTH_CONTEXTS";
constexpr const char* wished_variable = "BERTH_CONTEXTS_WISHED";

std::optional<Contexts> contexts_in(const Environment& environment, std::string_view name) {
  const auto count = parse_integer(trim(variable(environment, name).value_or("")));
  if (!count || *count < 0) return std::nullopt;
  return Contexts{*count};
}

std::optional<Contexts> wished_limit(const AdapterFamily& family, const Environment& current) {
  const auto limit = contexts_in(current, family.limit_variable);
  const auto granted = contexts_in(current, granted_variable);
  const auto wished = contexts_in(current, wished_variable);
  const bool set_by_berth = granted && limit == std::min(*granted, wished.value_or(*granted));
  if (set_by_berth) return wished;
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
  clear(wished_variable);
  for (const AdapterFamily& family : families()) {
    if (*previous == Contexts{}) {
      clear(family.devices_variable);
      continue;
    }
    clear(family.unit_variable);
    clear(family.limit_variable);
    for (const std::string_view companion : family.companions) clear(split_assignment(companion).name);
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

  const auto wished = wished_limit(family, current);
  change.set.emplace(family.limit_variable,
                     std::to_string(std::min(granted, wished.value_or(granted)).count));
  if (wished) change.set[wished_variable] = std::to_string(wished->count);
  if (wished && *wished > granted && contexts_in(current, family.limit_variable) > granted) {
    change.notice = fmt::format("{}={} is cut to {}, this job's share of the node's contexts.",
                                family.limit_variable, *wished, granted);
  }

  if (grant.contexts.size() == 1) {
    change.set.emplace(family.unit_variable, std::to_string(grant.contexts.begin()->first));
  } else {
    change.unset.emplace(family.unit_variable);
  }
  for (const std::string_view companion : family.companions) {
    if (const auto [name, value] = split_assignment(companion); value) {
      change.set.emplace(name, *value);
    } else {
      change.unset.emplace(name);
    }
  }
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
  return std::ranges::any_of(families(), [&](const AdapterFamily& each) {
    const std::string value = lower_case(variable(environment, each.sharing_variable).value_or(""));
    // As PSM reads it: "false" and "off" leave sharing on.
    char* end = nullptr;
    const bool is_zero = std::strtoul(value.c_str(), &end, 0) == 0 && end != value.c_str();
    return (family == nullptr || family == &each) && (value.starts_with('n') || is_zero);
  });
}

std::string grant_mark(const Grant& grant) {
  return fmt::format("{}={}", mark_variable, grant.tempdir.filename().native());
}

EnvironmentChange grant_environment(const Grant& grant, const Environment& current) {
  EnvironmentChange change{.set = {{"TMPDIR", grant.tempdir}, {mark_variable, grant.tempdir.filename()}}};
  clear_previous_grant(change, current);
  if (grant.family != nullptr) add_contexts(change, grant, current);
  std::erase_if(change.unset, [&](const std::string& name) { return change.set.contains(name); });
  return change;
}

EnvironmentChange grantless_environment(const Environment& current) {
  EnvironmentChange change;
  clear_previous_grant(change, current);
  if (const auto mark = variable(current, mark_variable)) {
    change.unset.emplace(mark_variable);
    if (variable(current, "TMPDIR").value_or("").ends_with(*mark)) change.unset.emplace("TMPDIR");
  }
  return change;
}

void check_context_limit(const AdapterFamily& family, const Claim& claim, const Environment& current) {
  const auto limit = wished_limit(family, current);
  // With sharing turned off, PSM does not read the limit.
  if (!limit || !claim.needs_fabric || sharing_is_off(current, &family)) return;
  const Contexts need{divide_rounding_up(claim.ranks.count, family.ranks_per_context)};
  if (need <= *limit) return;
  throw Error(fmt::format("{}={} is too low: that carries {}, and this node has {}.", family.limit_variable,
                          *limit, counted(limit->count * family.ranks_per_context, "rank"), claim.ranks),
              fmt::format("Unset it, or raise it to {}.", need));
}

Grant usable_part(Grant grant, const Environment& current) {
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
