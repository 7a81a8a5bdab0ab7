#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/event_loop.hpp"
#include "maui_policy/schedule/backend.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/server/archive.hpp"
#include "queue/server/job_table.hpp"
#include "queue/server/node_pool.hpp"
#include "queue/server/running_jobs.hpp"
#include "queue/server/starter_link.hpp"

namespace berth::embedded {

// Runs the scheduling cycles, starts the jobs that they choose, and watches those jobs until they end. It
// also finds the running jobs of an earlier server again.
class Dispatcher final : SchedulerBackend {
 public:
  // Only the shared queue has a starter.
  Dispatcher(EventLoop& loop, Home home, std::function<void(const Job&)> job_ended,
             std::optional<StarterLink> starter = {});

  // Builds a new job table and node pool for this configuration. If any of it is bad, nothing changes.
  void apply_config(const QueueConfig& config);
  bool is_configured() const { return job_table_ != nullptr; }

  // Runs a cycle if anything has changed since the last.
  void schedule();
  void note_change() { changed_ = true; }
  // Starts a job that the schedule already counts as running. Returns false if a node has refused it, in
  // which case the job is back in the queue.
  bool try_start(JobKey key);
  void refresh_nodes();

  const Home& home() const { return home_; }
  Store& store() { return store_; }
  const QueueConfig& config() const { return config_; }
  JobTable& job_table() const;
  const NodePool& pool() const { return *pool_; }
  // Why the last attempt to start the job failed. The result is empty if none has failed.
  std::string start_fault(JobKey key) const;

 private:
  using Clock = std::chrono::steady_clock;

  void start(JobKey key) override;
  void preempt(JobKey key, JobAction action, JobKey preemptor) override;
  void resume(JobKey key) override;

  void archive_old_jobs();
  bool is_running(const std::string& id) const;
  void retry_after_refusal(const Job& job);
  void mark_running(Job& job) const;
  void watch(JobKey key, const ProcessIdentity& shepherd);
  void note_end(JobKey key, const ProcessIdentity& shepherd);
  void shepherd_ended(JobKey key, const ProcessIdentity& shepherd);
  void wake_at(Time time);

  EventLoop& loop_;
  Home home_;
  std::function<void(const Job&)> job_ended_;
  std::optional<StarterLink> starter_;
  Store store_;
  QueueConfig config_;
  std::unique_ptr<NodePool> pool_;
  std::unique_ptr<JobTable> job_table_;
  std::map<JobKey, std::string> start_faults_;
  UsageMonitor monitor_;
  Archiver archiver_;
  bool changed_ = false;
  Clock::time_point next_wake_ = Clock::time_point::max();
};

}  // namespace berth::embedded
