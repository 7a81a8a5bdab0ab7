#pragma once

#include <optional>
#include <string>

#include "nodeagent/job_container.hpp"
#include "queue/job.hpp"

// The limits on a whole job that its shepherd enforces. Those on each process are in job_environment.hpp.
namespace berth::embedded {

// Why a job is ended.
struct ExceededLimit {
  int exit_status;
  std::string message;
};

// Returns the limit on memory or CPU time that the job has passed, if any. `use` is the latest sample.
std::optional<ExceededLimit> exceeded_limit(const Request& request, const JobContainer& container,
                                            const ResourceUse& use);

}  // namespace berth::embedded
