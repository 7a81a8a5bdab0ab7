#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/event_loop.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/server/job_table.hpp"
#include "queue/server/node_pool.hpp"

namespace berth::embedded {

// Starts the jobs that the cycle picks, and sees them end. It finds again the jobs of an earlier server.
class Dispatcher {
 public:
  Dispatcher(EventLoop& loop, Home home, std::function<void(const Job&)> job_ended);

  // Nothing changes unless the whole setup is good.
  void adopt(const Setup& setup);
  bool is_set_up() const { return roster_ != nullptr; }

  // Runs a cycle if anything has changed since the last.
  void schedule();
  void note_change() { changed_ = true; }
  // For a job that the schedule counts as running. False if it is back in the queue.
  bool start(JobKey key);
  void refresh_nodes();

  const Home& home() const { return home_; }
  Store& store() { return store_; }
  const Setup& setup() const { return setup_; }
  Roster& roster() const;
  const NodePool& pool() const { return *pool_; }
  // Why the last try to start the job failed. Empty if it did not.
  std::string start_fault(JobKey key) const;

 private:
  using Clock = std::chrono::steady_clock;

  bool is_running(const std::string& id) const;
  void watch(JobKey key, const ProcessIdentity& shepherd);
  void note_end(JobKey key, const ProcessIdentity& shepherd);
  void shepherd_ended(JobKey key, const ProcessIdentity& shepherd);
  void wake_at(Time time);

  EventLoop& loop_;
  Home home_;
  std::function<void(const Job&)> job_ended_;
  Store store_;
  Setup setup_;
  std::unique_ptr<NodePool> pool_;
  std::unique_ptr<Roster> roster_;
  std::map<JobKey, std::string> start_faults_;
  bool changed_ = false;
  Clock::time_point next_wake_ = Clock::time_point::max();
};

}  // namespace berth::embedded
