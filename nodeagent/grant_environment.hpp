#pragma once

#include <array>
#include <set>
#include <string>

#include "base/environment.hpp"
#include "nodeagent/grant.hpp"

namespace berth {

// These list the GPUs that a process may use.
inline constexpr const char* cuda_variable = "CUDA_VISIBLE_DEVICES";
inline constexpr const char* rocm_variable = "ROCR_VISIBLE_DEVICES";

inline constexpr std::array gpu_variables = {cuda_variable, rocm_variable};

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

// The NAME=VALUE in the environment of the job's processes, by which a release finds them.
std::string grant_tag(const Grant& grant);

// The variables that give a process the grant. `current` is the environment that it would otherwise have,
// which may hold the user's own limit on contexts, or another node's grant.
EnvironmentChange grant_environment(const Grant& grant, const Environment& current);

// For a job without a grant here: unsets the variables in `current` that are from another node's or job's.
EnvironmentChange grantless_environment(const Environment& current);

// Throws if the user's own limit on contexts, in `current`, cannot carry the ranks that are about to start.
void check_context_limit(const AdapterFamily& family, const Claim& claim, const Environment& current);

// The part of the grant that a process with this environment can use. If it has turned sharing off,
// the contexts may be too few for the ranks. A job on one node then does without them, and for any
// other this throws.
Grant usable_grant(Grant grant, const Environment& current);

}  // namespace berth
