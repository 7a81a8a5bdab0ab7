#include "maui_policy/policy.hpp"

#include <fmt/format.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace berth {
namespace {
// In the order of their enums.
constexpr std::array<std::string_view, 6> allocation_names = {
    "FIRSTAVAILABLE", "LASTAVAILABLE", "MINRESOURCE", "CPULOAD", "PRIORITY", "FASTEST"};
constexpr std::array<std::string_view, 3> access_names = {"SHARED", "SINGLEUSER", "SINGLEJOB"};
}  // namespace

MatchPolicy parse_match_policy(std::string_view text) {
  for (const bool exact_node : {false, true}) {
    for (const bool exact_proc : {false, true}) {
      const MatchPolicy policy{exact_node, exact_proc};
      if (same_ignoring_case(text, to_string(policy))) return policy;
    }
  }
  throw Error(fmt::format("{} is not a policy.", quote(text)), "Use pack, exactnode or exactproc.");
}

std::string to_string(MatchPolicy policy) {
  if (policy.exact_node) return policy.exact_proc ? "exactnode+exactproc" : "exactnode";
  return policy.exact_proc ? "exactproc" : "pack";
}

std::string title(MatchPolicy policy) {
  return policy == MatchPolicy{} ? to_string(policy) : upper_case(to_string(policy));
}

std::optional<AllocationPolicy> parse_allocation_policy(std::string_view text) {
  return find_enum<AllocationPolicy>(allocation_names, text);
}

std::string_view to_string(AllocationPolicy policy) {
  return allocation_names.at(static_cast<std::size_t>(policy));
}

std::optional<Access> parse_access(std::string_view text) { return find_enum<Access>(access_names, text); }

std::string_view to_string(Access access) { return access_names.at(static_cast<std::size_t>(access)); }

}  // namespace berth
