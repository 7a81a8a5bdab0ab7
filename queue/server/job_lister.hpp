#pragma once

#include <chrono>
#include <ctime>
#include <map>

#include "queue/server/dispatcher.hpp"

namespace berth::embedded {

// Limits how long one request keeps the server's only thread. It counts CPU time, so that a busy machine does
// not change the answer.
class CpuBudget {
 public:
  explicit CpuBudget(std::chrono::milliseconds time)
      : end_(std::clock() + time.count() * CLOCKS_PER_SEC / 1000) {}

  bool is_spent() const { return std::clock() >= end_; }

 private:
  std::clock_t end_;
};

// Works out the states and reasons of jobs, for one request.
class JobLister {
 public:
  explicit JobLister(Dispatcher& dispatcher, JobTable::Reasons reasons = JobTable::Reasons::renew);

  // Adds the job's state and, if it runs, what it has used so far.
  void add_state(Job& job) const;
  // Adds the comment, rule, priority and job reservation of a waiting job, whose state must be known.
  Reason add_reason(Job& job, Detail detail);
  // The reason for a job that is in the schedule, and does not run.
  Reason why_waiting(JobKey key, Detail detail);

 private:
  Reason why_held(const Job& job);

  Dispatcher& dispatcher_;
  JobTable& job_table_;
  const Schedule& schedule_;
  Time now_;
  std::map<JobNumber, Reason> dependency_reasons_;
  BriefReasons& brief_reasons_;
};

}  // namespace berth::embedded
