#include "launch/exit_policy.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace berth::launch {

ExitPolicy::ExitPolicy(EventLoop& loop, const RankMap& rank_map, const Timeouts& timeouts, Actions actions)
    : loop_(loop), rank_map_(rank_map), timeouts_(timeouts), actions_(std::move(actions)) {
  for (int rank = 0; rank < std::ssize(rank_map.node_of); ++rank) running_.insert(rank);
}

void ExitPolicy::rank_initialized() {
  uses_mpi_ = true;
  check_early_exit();
}

void ExitPolicy::rank_crashed(int rank, std::chrono::milliseconds time_limit) {
  if (crashed_rank_) return;
  crashed_rank_ = rank;
  loop_.after(time_limit, [this] { release_held_events(); });
}

void ExitPolicy::rank_exited(const RankExit& exited) {
  if (crashed_rank_ && exited.rank != *crashed_rank_) {
    held_events_.emplace_back([this, exited] { count_exit(exited); });
    return;
  }
  crashed_rank_.reset();
  count_exit(exited);
  release_held_events();
}

void ExitPolicy::release_held_events() {
  crashed_rank_.reset();
  for (const auto& event : std::exchange(held_events_, {})) {
    if (!stopped_) event();
  }
}

void ExitPolicy::count_exit(const RankExit& exited) {
  const bool is_first = running_.size() == rank_map_.node_of.size();
  if (is_first) limit_other_ranks(exited.rank, timeouts_.after_first_exit);
  running_.erase(exited.rank);
  if (!interrupted_) judge_exit(exited);
  if (running_.empty()) stop_job();
}

void ExitPolicy::judge_exit(const RankExit& exited) {
  const std::string rank = rank_map_.rank_on_node(exited.rank);
  const std::string how = fmt::format("{} {}.", rank, describe(exited.exit));
  if (exited.state == RankState::finalized) {
    // No rank waits for this one any more, so the others may finish even if it has failed.
    if (!exited.exit.failed()) return;
    if (!failure_) limit_other_ranks(exited.rank, timeouts_.after_failure);
    record_failure(exited.exit.shell_status(), how);
  } else if (exited.exit.failed()) {
    fail(exited.exit.shell_status(), how);
  } else if (exited.state == RankState::initialized) {
    fail(1, rank + " exited without calling MPI_Finalize.");
  } else {
    early_exit_ = early_exit_.value_or(exited.rank);
    check_early_exit();
  }
}

// A program need not use MPI. But a rank that does would wait for ever for one that has exited without it.
void ExitPolicy::check_early_exit() {
  if (uses_mpi_ && early_exit_)
    fail(1, rank_map_.rank_on_node(*early_exit_) +
                " exited without calling MPI_Init, which other ranks wait in.");
}

void ExitPolicy::limit_other_ranks(int exited_rank, std::optional<Seconds> limit) {
  if (!limit) return;
  loop_.after(*limit, [this, exited_rank, limit] {
    if (stopped_ || interrupted_) return;
    fail(1, fmt::format("{} had not ended {} after {} did.\n-k allows longer, and -k -1 waits for ever.",
                        ranks_text({running_.begin(), running_.end()}), counted(limit->count(), "second"),
                        rank_map_.rank_on_node(exited_rank)));
  });
}

void ExitPolicy::rank_aborted(const RankAbort& aborted) {
  // A shell sees only the low byte of the code, and an abort must not look like success.
  const int status = aborted.code != 0 && aborted.code % 256 == 0 ? 1 : aborted.code & 0xFF;
  fail(status,
       fmt::format("{} aborted the job with code {}.", rank_map_.rank_on_node(aborted.rank), aborted.code));
}

void ExitPolicy::output_failed(int cause) {
  if (std::exchange(output_failed_, true)) return;
  if (cause != EPIPE)
    return fail(1, fmt::format("cannot write the ranks' output: {}.", std::strerror(cause)));
  // The reader has closed the pipe, as `head` does. Other programs then end silently, by SIGPIPE.
  failure_ = failure_.value_or(128 + SIGPIPE);
  stop_job();
}

void ExitPolicy::interrupt(int signal) {
  interrupted_ = true;
  record_failure(128 + signal, fmt::format("ending the job on signal {} ({}).", signal, ::strsignal(signal)));
}

void ExitPolicy::fail(int status, const std::string& message) {
  if (crashed_rank_) {
    held_events_.emplace_back([this, status, message] { fail(status, message); });
    return;
  }
  failure_ = failure_.value_or(status);
  actions_.say(message);
  stop_job();
}

// Only the first of these failures is reported, since the later ones usually follow from it.
void ExitPolicy::record_failure(int status, const std::string& message) {
  if (failure_) return;
  failure_ = status;
  actions_.say(message);
}

void ExitPolicy::stop_job() {
  stopped_ = true;
  actions_.stop_job();
}

}  // namespace berth::launch
