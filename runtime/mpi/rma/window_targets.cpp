#include "runtime/mpi/rma/window_targets.hpp"

#include <thread>

#include "runtime/support/memcheck.hpp"

namespace berth::runtime::mpi {
namespace {

std::span<std::byte> own_bytes(const Window& window) {
  const RankMemory& own = window.memory_of(window.comm.rank);
  return {pointer_to(own.base), static_cast<std::size_t>(own.size)};
}

}  // namespace

WindowTarget::WindowTarget(const Window& window, const MemoryRoute& machine, int local_rank)
    : window_(window),
      machine_(machine),
      local_rank_(local_rank),
      bytes_(own_bytes(window)),
      target_(world().process.remote_access(), *this) {}

void WindowTarget::check(remote::Runs runs, ProcessId origin) const {
  window_.require_attached(runs, origin);
}

bool WindowTarget::update(remote::OperationCode operation, remote::Runs runs,
                          std::span<const std::byte> operand, std::byte* old) {
  // To return false instead would let the origin's later accesses overtake this one.
  RankLocks& locks = machine_.locks_of(local_rank_);
  while (!locks.try_begin_atomic()) std::this_thread::yield();
  apply_packed({MPI_Op{operation[0]}, MPI_Datatype{operation[1]}, operation[2] != 0}, runs,
               address_of(bytes_.data()), operand.data(), old);
  locks.end_atomic();
  machine_.wake_waiters_of(local_rank_);
  return true;
}

LockTarget::LockTarget(const MemoryRoute& machine, int local_rank)
    : machine_(machine), local_rank_(local_rank), target_(world().process.remote_access(), *this) {}

bool LockTarget::update(remote::OperationCode operation, remote::Runs runs,
                        std::span<const std::byte> operand, std::byte* old) {
  RankLocks& locks = machine_.locks_of(local_rank_);
  const auto kind = static_cast<Lock>(operation[1]);
  Answer answer{};
  switch (operation[0]) {
    case take_ticket:
      answer.ticket = locks.take_ticket(kind);
      answer.is_granted = locks.is_granted(answer.ticket, kind);
      break;
    case await_ticket:
      std::memcpy(&answer.ticket, operand.data(), sizeof answer.ticket);
      if (!locks.is_granted(answer.ticket, kind)) return false;
      break;
    case try_lock_shared: answer.is_granted = locks.try_lock_shared(); break;
    default: locks.unlock(kind); machine_.wake_waiters_of(local_rank_);
  }
  clear_padding(answer);
  std::memcpy(old, &answer, remote::size_of(runs));
  return true;
}

}  // namespace berth::runtime::mpi
