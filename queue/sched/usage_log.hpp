#pragma once

#include <filesystem>
#include <vector>

#include "base/database.hpp"
#include "maui_policy/fair_share.hpp"
#include "queue/job.hpp"

namespace berth::torque {

// Keeps the ended jobs that fair share still counts, in usage.db. The server forgets them much sooner.
class UsageLog {
 public:
  explicit UsageLog(const std::filesystem::path& file);

  // Adds these jobs, and forgets those that ended before `horizon`.
  void add(const std::vector<Job>& ended, Time horizon);
  // The jobs that ended at `horizon` or later. Each has only its credentials, resources and times.
  std::vector<Job> since(Time horizon);

  // These two apply a fair-share policy's horizon to add() and since(), and do nothing if fair share is off.
  // A fault in recording is only reported, because it must not stop the scheduler.
  void record(const std::vector<Job>& ended, const FairSharePolicy& policy, Time now);
  std::vector<Job> history(const FairSharePolicy& policy, Time now);

 private:
  Database database_;
};

}  // namespace berth::torque
