#pragma once

#include <set>
#include <string>

#include "base/environment.hpp"
#include "nodeagent/grant.hpp"

namespace berth {

struct EnvironmentChange {
  Environment set;
  std::set<std::string> unset;
  // For the user, if a setting of theirs was overridden.
  std::string notice;

  void apply_to(Environment& environment) const;
  std::string shell_lines() const;
};

// Whether PSM would give each rank a context of its own. With no family, whether any family's would.
bool sharing_is_off(const Environment& environment, const AdapterFamily* family = nullptr);

// The NAME=VALUE by which the job's processes are known.
std::string grant_tag(const Grant& grant);

// What a process needs on this node. `current` is what it would have otherwise, which may hold the
// user's own limit, or another node's grant.
EnvironmentChange grant_environment(const Grant& grant, const Environment& current);

// For a job that has none: takes away what `current` holds of another node's or job's.
EnvironmentChange grantless_environment(const Environment& current);

// Throws if the user's own limit on contexts, in `current`, cannot carry the ranks that are about to start.
void check_context_limit(const AdapterFamily& family, const Claim& claim, const Environment& current);

// For a process that is about to start. Contexts that are too few with sharing turned off are left out, and
// that throws if the job needs them.
Grant usable_part(Grant grant, const Environment& current);

}  // namespace berth
