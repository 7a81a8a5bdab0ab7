#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "base/database.hpp"
#include "maui_policy/fair_share.hpp"
#include "queue/engines/torque/scheduler_state.hpp"
#include "queue/job.hpp"

namespace berth::torque {

// usage.db, which holds what the scheduler must know after a restart and the server does not keep: the ended
// jobs that fair share still counts, the jobs that were running, and the administrators' steering.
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

  // Notes the jobs that run, so that they are charged even if they end while no scheduler does.
  void note_running(const std::vector<const Job*>& jobs);
  // The jobs that were noted as running, and have not been added since.
  std::vector<Job> last_seen_running();

  Steering steering();
  void save(const Steering& steering);

 private:
  Database database_;
  std::set<JobKey> noted_;
};

}  // namespace berth::torque
