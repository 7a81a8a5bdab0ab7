#pragma once

#include "runtime/mpi/rma/memory_route.hpp"
#include "runtime/transport/remote/target.hpp"

// The target's side of a window that spans machines. The progress thread makes these calls too, so they use
// nothing of the library that changes.
namespace berth::runtime::mpi {

// Exposes this rank's part of the window.
class WindowTarget final : remote::TargetMemory {
 public:
  static remote::OperationCode code_for(const Access& access) {
    return {number_of(access.op), number_of(access.target.type->element),
            access.expected != nullptr ? 1U : 0U};
  }

  // `local_rank` is this rank's number in `machine`.
  WindowTarget(const Window& window, const MemoryRoute& machine, int local_rank);

  remote::Port port() const { return target_.port(); }

 private:
  std::span<std::byte> bytes() const override { return bytes_; }
  void check(remote::Runs runs, ProcessId origin) const override;
  bool update(remote::OperationCode operation, remote::Runs runs, std::span<const std::byte> operand,
              std::byte* old) override;

  const Window& window_;
  const MemoryRoute& machine_;
  int local_rank_;
  std::span<std::byte> bytes_;
  remote::Target target_;
};

// Lets the ranks of other machines use this rank's RankLocks.
class LockTarget final : remote::TargetMemory {
 public:
  // The operand of `await_ticket` is the ticket, and its answer comes when the lock is granted.
  enum Action : std::uint32_t { take_ticket, await_ticket, try_lock_shared, unlock };
  // The result of each action is this, or as much of its start as the origin asks for.
  struct Answer {
    bool is_granted;
    RankLocks::Ticket ticket;
  };

  LockTarget(const MemoryRoute& machine, int local_rank);

  remote::Port port() const { return target_.port(); }

 private:
  std::span<std::byte> bytes() const override { return {}; }
  bool update(remote::OperationCode operation, remote::Runs runs, std::span<const std::byte> operand,
              std::byte* old) override;

  const MemoryRoute& machine_;
  int local_rank_;
  remote::Target target_;
};

}  // namespace berth::runtime::mpi
