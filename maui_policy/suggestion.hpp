#pragma once

#include <string>

#include "maui_policy/resolved_request.hpp"

namespace berth {

// For a request that can never run, gives a sentence that suggests the nearest requests that can.
std::string suggest_alternative(const Request& request, const ResolvedRequest& resolved,
                                const Cluster& cluster);

}  // namespace berth
