#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "queue/engines/torque/snapshot.hpp"

namespace berth::torque {

// Keeps the server's jobs from one cycle to the next, because reading them all takes far longer than a cycle.
//
// It asks only for the jobs whose mtime is new. A job that has gone has no mtime to show, and the server does
// not renew it for every change. So the cache reads all jobs if its counts by state differ from the queues'
// own, and in any case every 30 seconds.
class JobCache {
 public:
  std::vector<TorqueJob> current_jobs(const Client& server);
  // The next call reads this job again, whatever its mtime.
  void note_change(const std::string& job) { changed_.insert(job); }

 private:
  using Clock = std::chrono::steady_clock;

  bool read_changes(const Client& server);
  void read_all(const Client& server);
  void take(const Status& status);
  bool agrees_with(const std::vector<Status>& queues) const;

  std::map<JobKey, TorqueJob> jobs_;
  std::set<std::string> changed_;
  // This is on the server's clock.
  Time last_modified_;
  Clock::time_point next_full_read_;
};

}  // namespace berth::torque
