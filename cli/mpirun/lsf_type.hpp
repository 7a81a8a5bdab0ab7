#pragma once

#include "launch/linkage.hpp"
#include "launch/plan.hpp"

namespace berth::cli {

// The type that the queue chose with the job's hosts, or else the first of LSB_DEFAULT_PJLTYPE that they all
// have.
launch::MpiChoice choose_by_hosts(const launch::Plan& plan, const launch::Surroundings& surroundings);

}  // namespace berth::cli
