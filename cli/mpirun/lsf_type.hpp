#pragma once

#include "launch/linkage.hpp"
#include "launch/rank_map.hpp"

namespace berth::cli {

// Gives the MPI type that the queue chose together with the job's hosts. If it chose none, this is the first
// type in LSB_DEFAULT_PJLTYPE that all the hosts have.
launch::MpiChoice choose_by_hosts(const launch::RankMap& rank_map, const launch::JobHosts& job_hosts);

}  // namespace berth::cli
