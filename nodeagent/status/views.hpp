#pragma once

#include <string>

#include "base/message.hpp"
#include "nodeagent/status/dashboard.hpp"

namespace berth {

// For a terminal of so many rows, with or without ANSI colours.
std::string dashboard_text(const Dashboard& dashboard, std::size_t rows, bool coloured);
// Prometheus's text format.
std::string dashboard_metrics(const Dashboard& dashboard);

Json dashboard_json(const DashboardNode& node);
Json dashboard_json(const DashboardJob& job);

}  // namespace berth
