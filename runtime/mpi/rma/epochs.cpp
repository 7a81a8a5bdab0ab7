#include <algorithm>
#include <atomic>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/rma/window.hpp"

namespace berth::runtime::mpi {
namespace {

// The tags of the messages that MPI_Win_post and MPI_Win_complete send.
enum Notice : int { posted, completed };

void require_epoch(bool holds, const char* cause) {
  if (!holds) fail(MPI_ERR_RMA_SYNC, cause);
}

std::vector<int> ranks_of(const Group& group, const Window& window) {
  const std::vector<int> by_process = ranks_by_process(group_of(window.comm.peers));
  std::vector<int> ranks;
  for (const ProcessId process : group) {
    ranks.push_back(by_process[static_cast<std::size_t>(process)]);
    if (ranks.back() == MPI_UNDEFINED)
      fail(MPI_ERR_GROUP, "the group has a process that is not in the window");
  }
  std::ranges::sort(ranks);
  return ranks;
}

void flush_all(const Window& window) {
  for (int rank = 0; rank < window.comm.size(); ++rank) window.route->request_flush(rank);
  for (int rank = 0; rank < window.comm.size(); ++rank) window.route->await(rank);
}

Lock lock_for(Lock kind, int assertions) {
  return (assertions & MPI_MODE_NOCHECK) != 0 ? Lock::nocheck : kind;
}

void release(Window& window, int rank) {
  const Lock kind = std::exchange(window.lock_on(rank), Lock::none);
  kind == Lock::nocheck ? window.route->request_flush(rank) : window.route->unlock(rank, kind);
}

// All the ranks are asked at once, which takes one round trip unless there are exclusive locks. While this
// waits for a lock, it holds none on a higher rank. Otherwise two such calls could each wait behind an
// exclusive lock that waits for the other.
void lock_all_shared(Route& route, int ranks) {
  std::vector<std::byte> answers(static_cast<std::size_t>(ranks));
  const auto answer_of = [&](int rank) -> std::byte& { return answers[static_cast<std::size_t>(rank)]; };
  for (int rank = 0; rank < ranks; ++rank) route.try_lock_shared(rank, answer_of(rank));
  for (int rank = 0; rank < ranks; ++rank) route.await(rank);
  const auto first_refusal = static_cast<int>(std::ranges::find(answers, std::byte{0}) - answers.begin());
  for (int rank = first_refusal; rank < ranks; ++rank) {
    if (answer_of(rank) != std::byte{0}) route.unlock(rank, Lock::shared);
  }
  for (int rank = first_refusal; rank < ranks; ++rank) route.lock(rank, Lock::shared);
}

bool is_locked(Window& window, int rank) {
  return window.lock_on(checked_rank(rank, window.comm)) != Lock::none;
}

bool holds_a_lock(const Window& window) {
  return std::ranges::any_of(window.locks, [](Lock lock) { return lock != Lock::none; });
}

const std::list<Transfer>& awaited_completions(const Window& window) {
  require_epoch(window.completions.has_value(), "there was no MPI_Win_post");
  return *window.completions;
}

}  // namespace

void api::win_fence(int assertions, Window& window) {
  flush_all(window);
  barrier(window.comm);
  window.fenced = (assertions & MPI_MODE_NOSUCCEED) == 0;
}

void api::win_post(const Group& origins, int /*assertions*/, Window& window) {
  require_epoch(!window.completions, "the last MPI_Win_post has not been waited for");
  const std::vector<int> ranks = ranks_of(origins, window);
  window.completions.emplace();
  for (const int rank : ranks) {
    world().protocol.start_receive(
        window.completions->emplace_back(raw_data(nullptr, 0), window.comm.from(rank, completed)));
    // This call must not wait for the origin's MPI_Win_start, as a blocking send would under flow control.
    Transfer& notice = window.completions->emplace_back(raw_data(nullptr, 0), window.comm.to(rank, posted));
    world().protocol.start_send(notice);
    world().progress.wait_until(
        [&] { return notice.finished() || notice.state == Transfer::State::awaiting_reply; },
        [&] { return "rank " + std::to_string(notice.envelope.peer); });
  }
}

void api::win_start(const Group& targets, int /*assertions*/, Window& window) {
  require_epoch(!window.started && !holds_a_lock(window), "an access epoch is open already");
  window.started = ranks_of(targets, window);
  window.fenced = false;
  for (const int rank : *window.started) recv(raw_data(nullptr, 0), rank, posted, window.comm, nullptr);
}

void api::win_complete(Window& window) {
  require_epoch(window.started.has_value(), "there was no MPI_Win_start");
  const std::vector<int> ranks = *std::exchange(window.started, std::nullopt);
  for (const int rank : ranks) window.route->request_flush(rank);
  for (const int rank : ranks) {
    window.route->await(rank);
    send(raw_data(nullptr, 0), rank, completed, window.comm);
  }
}

void api::win_wait(Window& window) {
  for (const Transfer& notice : awaited_completions(window)) {
    world().progress.wait_until(
        [&] { return notice.finished(); },
        [&] { return "rank " + std::to_string(notice.envelope.peer) + " to call MPI_Win_complete"; });
  }
  window.completions.reset();
}

void api::win_test(Window& window, int& flag) {
  const std::list<Transfer>& notices = awaited_completions(window);
  flag = world().progress.test([&] { return std::ranges::all_of(notices, &Transfer::finished); }) ? 1 : 0;
  if (flag != 0) window.completions.reset();
}

void api::win_lock(int type, int rank, int assertions, Window& window) {
  if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
    reject(MPI_ERR_LOCKTYPE, "the lock type", type, "which is neither shared nor exclusive");
  if (rank == MPI_PROC_NULL) return;
  require_epoch(!window.started && !is_locked(window, rank), "an access epoch is open already");
  window.fenced = false;
  const Lock kind = lock_for(type == MPI_LOCK_SHARED ? Lock::shared : Lock::exclusive, assertions);
  window.lock_on(rank) = kind;
  if (kind != Lock::nocheck) window.route->lock(rank, kind);
}

void api::win_unlock(int rank, Window& window) {
  if (rank == MPI_PROC_NULL) return;
  require_epoch(is_locked(window, rank) && !window.locked_all, "MPI_Win_lock has not locked that rank");
  release(window, rank);
  window.route->await(rank);
  poll_and_yield();
}

void api::win_lock_all(int assertions, Window& window) {
  require_epoch(!window.started && !holds_a_lock(window), "an access epoch is open already");
  window.locked_all = true;
  window.fenced = false;
  const Lock kind = lock_for(Lock::shared, assertions);
  std::ranges::fill(window.locks, kind);
  if (kind != Lock::nocheck) lock_all_shared(*window.route, window.comm.size());
}

void api::win_unlock_all(Window& window) {
  require_epoch(std::exchange(window.locked_all, false), "there was no MPI_Win_lock_all");
  for (int rank = 0; rank < window.comm.size(); ++rank) release(window, rank);
  for (int rank = 0; rank < window.comm.size(); ++rank) window.route->await(rank);
  poll_and_yield();
}

void api::win_flush(int rank, Window& window) {
  if (rank != MPI_PROC_NULL && is_locked(window, rank)) window.route->request_flush(rank);
  win_flush_local(rank, window);
}

void api::win_flush_local(int rank, Window& window) {
  if (rank == MPI_PROC_NULL) return;
  require_epoch(is_locked(window, rank), "that rank is not locked");
  window.route->await(rank);
  poll_and_yield();
}

void api::win_flush_all(Window& window) {
  for (int rank = 0; rank < window.comm.size(); ++rank) window.route->request_flush(rank);
  win_flush_local_all(window);
}

void api::win_flush_local_all(Window& window) {
  require_epoch(holds_a_lock(window), "no rank is locked");
  for (int rank = 0; rank < window.comm.size(); ++rank) window.route->await(rank);
  poll_and_yield();
}

void api::win_sync(Window& /*window*/) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  poll_and_yield();
}

}  // namespace berth::runtime::mpi
