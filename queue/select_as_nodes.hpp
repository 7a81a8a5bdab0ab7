#pragma once

#include <vector>

#include "queue/job.hpp"

// Torque's server knows only nodes=, so a request with select= is translated when it is submitted. That loses
// each chunk's mpiprocs, which are worked out again when the job has its hosts.
namespace berth {

// The request with nodes= or procs= that gives the job all that its select= and place= ask for. Memory may be
// rounded up. Throws if nodes= has no way to say something.
Request select_as_nodes(const Request& request);

// Shares out the chunks of a select= among a job's hosts, and returns the hosts with the ranks of each. One
// that has a chunk of the first kind comes first. Each node has only the cores and GPUs that the job has
// there.
std::vector<ExecHost> hosts_with_ranks(const Request& request, const Cluster& allocation);

}  // namespace berth
