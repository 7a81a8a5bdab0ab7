#pragma once

#include <set>
#include <string>

#include "base/environment.hpp"
#include "managers/site_file.hpp"

namespace berth::torque {

// The server takes a suspended job off its nodes' lists, but their moms still have a file for it, such as
// "12-3.head.JB". This gives the jobs that have such a file here.
std::set<std::string> jobs_of_mom(const SiteFile& site);

// For prologue and prologue.parallel, with the variables that pbs_mom gave them. False if contexts are short,
// so that the hook must have the job requeued.
bool run_prologue(const SiteFile& site, const std::string& job, const std::string& user,
                  const Environment& given);

}  // namespace berth::torque
