#pragma once

#include <map>
#include <set>
#include <string>

#include "queue/engines/torque/tracked_schedule.hpp"

namespace berth::torque {

// Logs what berth would do, while another scheduler does the work.
class DryRun {
 public:
  // Updates `tracked` from the snapshot, and logs the decisions of a cycle on a copy of it.
  void step(TrackedSchedule& tracked, const Snapshot& snapshot, Time now);

 private:
  void compare_starts(TrackedSchedule trial, const Snapshot& snapshot, Time now) const;
  void log_decisions(TrackedSchedule trial, const Snapshot& snapshot, Time now);

  // The jobs that had started at the last snapshot. It is absent before the first.
  std::optional<std::set<JobKey>> started_;
  std::map<JobKey, std::string> decisions_;
};

}  // namespace berth::torque
