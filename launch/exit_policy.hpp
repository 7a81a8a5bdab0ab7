#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "launch/rank_map.hpp"

namespace berth::launch {

// Decides when the job ends, and with what exit status. The first failure sets the status.
//
//   a rank exits              with status 0                           with another status, or by a signal
//   before MPI_Init           ends the job once any rank uses MPI     ends the job
//   before MPI_Finalize       ends the job                            ends the job
//   after MPI_Finalize        the others run on                       the others get Timeouts::after_failure
//
// With -k, the others also get a time limit from the first exit of any kind.
//
// A rank that crashes exits only once its stack has been read. Meanwhile its peers may fail for want of it,
// or a time limit may pass. So that the crash still counts as the first failure, such events are held back.
class ExitPolicy {
 public:
  struct Actions {
    std::function<void(const std::string&)> say;
    // Kills the ranks that are left. It may be called more than once.
    std::function<void()> stop_job;
  };

  ExitPolicy(EventLoop& loop, const RankMap& rank_map, const Timeouts& timeouts, Actions actions);

  void rank_initialized();
  // The rank waits in its crash handler. Other events are held back until it exits, or for `time_limit`.
  void rank_crashed(int rank, std::chrono::milliseconds time_limit);
  void rank_exited(const RankExit& exited);
  void rank_aborted(const RankAbort& aborted);
  // mpirun could not write the ranks' output, for the errno `cause`.
  void output_failed(int cause);
  // The user has ended the job with this signal. How the ranks exit no longer counts as a failure.
  void interrupt(int signal);
  // Reports any other failure, and ends the job.
  void fail(int status, const std::string& message);

  bool is_interrupted() const { return interrupted_; }
  int exit_status() const { return failure_.value_or(0); }

 private:
  void count_exit(const RankExit& exited);
  void release_held_events();
  void judge_exit(const RankExit& exited);
  void check_early_exit();
  void limit_other_ranks(int exited_rank, std::optional<Seconds> limit);
  void record_failure(int status, const std::string& message);
  void stop_job();

  EventLoop& loop_;
  const RankMap& rank_map_;
  Timeouts timeouts_;
  Actions actions_;
  std::set<int> running_;
  // The first rank that exited with status 0 before MPI_Init.
  std::optional<int> early_exit_;
  std::optional<int> failure_;
  std::optional<int> crashed_rank_;
  std::vector<std::function<void()>> held_events_;
  bool uses_mpi_ = false;
  bool output_failed_ = false;
  bool interrupted_ = false;
  bool stopped_ = false;
};

}  // namespace berth::launch
