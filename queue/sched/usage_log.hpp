#pragma once

#include <filesystem>
#include <vector>

#include "base/database.hpp"
#include "queue/job.hpp"

namespace berth::torque {

// The jobs that fair share still counts. The server forgets them long before.
class UsageLog {
 public:
  explicit UsageLog(const std::filesystem::path& file);

  // Also forgets those that ended before `horizon`.
  void add(const std::vector<Job>& ended, Time horizon);
  // With only their credentials, resources and times.
  std::vector<Job> since(Time horizon);

 private:
  Database database_;
};

}  // namespace berth::torque
