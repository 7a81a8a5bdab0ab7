#pragma once

#include <string>

#include "maui_policy/resolved_request.hpp"

namespace berth {

// For a request that can never run: a sentence with the nearest requests that can.
std::string advise(const Request& request, const Demand& demand, const Cluster& cluster);

}  // namespace berth
