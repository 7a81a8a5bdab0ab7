#pragma once

#include <string>

#include "base/environment.hpp"
#include "nodeagent/cluster/site_file.hpp"

namespace berth::torque {

// For prologue and prologue.parallel, with the variables that pbs_mom gave them. False if contexts are short,
// so that the hook must have the job requeued.
bool run_prologue(const SiteFile& site, const std::string& job, const std::string& user,
                  const Environment& given);

}  // namespace berth::torque
