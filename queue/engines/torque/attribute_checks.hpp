#pragma once

#include <vector>

#include "managers/torque/client.hpp"
#include "maui_policy/scheduler_policy.hpp"
#include "nodeagent/checks.hpp"

// What `berth doctor` says of each Torque attribute that bears on placement: it is honoured, or else the
// check has a remedy. Attributes that the server enforces by itself are left out.
namespace berth::torque {

std::vector<Check> check_server_attributes(const Status& server);
std::vector<Check> check_queue_attributes(const Status& queue, const SchedulerPolicy& policy);
std::vector<Check> check_node_attributes(const std::vector<Status>& nodes);
// One check for each kind of request that keeps jobs waiting because berth cannot honour it.
std::vector<Check> check_job_attributes(const std::vector<Status>& jobs);

}  // namespace berth::torque
