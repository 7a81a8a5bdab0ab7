#pragma once

#include <string>

#include "base/environment.hpp"
#include "managers/site_file.hpp"

// pbs_mom_plugin/ is what pbs_mom, Torque's daemon on each node, calls. resource_plugin.hpp reports the
// node's contexts to the server. For one job, the mom makes these calls:
//  1. It runs the prologue as root (contrib/hooks/node-hook), which comes to run_prologue(). That asks the
//     server for the job's slots on this node, and calls grant_job() (managers/job_grants.hpp).
//  2. It starts the job's shell and its TM tasks through the script job-starter, which exports the grant.
//  3. It runs the epilogue, which releases the grant.
//
// These always hold:
//  - berth has a job requeued only if contexts are short. After any other fault in berth, the job runs.
//  - The resource plugin links none of berth, so a crash in berth cannot take pbs_mom down.
namespace berth::torque {

// For prologue and prologue.parallel, with the variables that pbs_mom gave them. False if contexts are short,
// so that the hook must have the job requeued.
bool run_prologue(const SiteFile& site, const std::string& job, const std::string& user,
                  const Environment& given);

}  // namespace berth::torque
