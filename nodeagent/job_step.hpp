#pragma once

#include <optional>

#include "base/fd.hpp"
#include "nodeagent/grant.hpp"

namespace berth {

// A job step is one run of mpirun inside a job. This is the step's part of the job's grant on one node.
// It is held by locks on a file in the job's tempdir, so it needs no rights on the ledger, and ends
// with its process.
struct JobStep {
  Grant grant;
  Fd locks;
};

// Shares out the job's contexts as the node shares out its own. `claim.needs_fabric` says whether this mpirun
// spans nodes. Returns nothing if this step must wait for another to end, and throws if the job's whole grant
// is too small.
std::optional<JobStep> start_job_step(const Grant& job, const Claim& claim);

}  // namespace berth
