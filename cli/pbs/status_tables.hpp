#pragma once

#include <vector>

#include "queue/engine.hpp"

// qstat's tables, with Torque's columns.
namespace berth::cli {

void print_job_table(const std::vector<Job>& jobs);

// What -n, -s and -1 add to the table of -a.
struct WideExtras {
  bool hosts = false;
  bool comments = false;
  bool one_line = false;
};
void print_wide_job_table(const std::vector<Job>& jobs, WideExtras extras);

struct QueueCounts {
  QueueStatus queue;
  std::map<JobState, std::int64_t> jobs;

  std::int64_t count(JobState state) const { return jobs.contains(state) ? jobs.at(state) : 0; }
  std::int64_t running() const { return count(JobState::running) + count(JobState::suspended); }
  std::int64_t not_started() const {
    return count(JobState::queued) + count(JobState::held) + count(JobState::waiting);
  }
  std::int64_t total() const { return running() + not_started() + count(JobState::complete); }
};
// -Q
void print_queue_table(const std::vector<QueueCounts>& queues);
// -q
void print_queue_limits(const std::vector<QueueCounts>& queues);

}  // namespace berth::cli
