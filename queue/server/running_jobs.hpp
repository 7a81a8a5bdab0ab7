#pragma once

#include <string>

#include "maui_policy/schedule/node_load.hpp"
#include "maui_policy/schedule/usage_rules.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/server/job_table.hpp"

namespace berth::embedded {

// What the scheduler does to jobs that already run. Each function saves the change and tells the job's
// shepherd.

// `why` completes the job's comment, as in "to make room for job 12". A job that is suspended is resumed by
// the scheduler only if it is `preempted`.
void stop_job(const Home& home, JobTable& job_table, JobKey key, JobAction action, const std::string& why,
              bool preempted);
// Continues a preempted job.
void resume_job(const Home& home, JobTable& job_table, JobKey key);
// A server may have died between saving a suspension and carrying it out, so a new one repeats them all.
void repeat_suspensions(const Home& home, const JobTable& job_table);

// Watches what this machine and its jobs really use, for the policies that depend on that.
class UsageMonitor {
 public:
  // Updates the machine's overload, and stops the jobs that break a rule. Returns when to call it again, or
  // `forever`.
  Time check(const Home& home, JobTable& job_table, bool has_real_node, Time now);

 private:
  NodeLoadMonitor loads_;
  UsageEnforcer enforcer_;
  Time next_enforcement_;
};

}  // namespace berth::embedded
