#pragma once

#include <map>
#include <set>
#include <string>

#include "queue/engines/torque/tracked_schedule.hpp"

namespace berth::torque {

// Logs what berth would do, while another scheduler does the work.
class DryRun {
 public:
  // Has the mirror follow the survey.
  void step(Mirror& mirror, const Survey& survey, Time now);

 private:
  void compare_starts(Mirror imagined, const Survey& survey, Time now) const;
  void log_decisions(Mirror imagined, const Survey& survey, Time now);

  // Absent before the first survey.
  std::optional<std::set<JobKey>> started_;
  std::map<JobKey, std::string> decisions_;
};

}  // namespace berth::torque
