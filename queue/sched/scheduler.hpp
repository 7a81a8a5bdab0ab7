#pragma once

#include <string>

#include "base/time.hpp"

namespace berth::torque {

struct SchedulerOptions {
  // If not empty, in place of the site file's.
  std::string config;
  std::string prefix;
  bool dry_run = false;
  // Where the server calls. A dry run leaves it to the other scheduler.
  std::string address;
  Seconds interval;
};

// Where a server on this machine calls, unless it was told otherwise.
inline constexpr const char* scheduler_port = "15004";
std::string scheduler_address();

// Until SIGTERM or SIGINT. It throws only before its first cycle.
void run_scheduler(const SchedulerOptions& options);

}  // namespace berth::torque
