#include "runtime/mpi/io/shared_counter.hpp"

#include <atomic>
#include <cstring>
#include <optional>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/share_memory.hpp"
#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/mpi/rma/window.hpp"
#include "runtime/transport/remote/origin.hpp"
#include "runtime/transport/remote/target.hpp"

namespace berth::runtime::mpi::io {
namespace {

class MemoryCounter final : public SharedCounter {
 public:
  explicit MemoryCounter(Comm& comm) : memory_(share_memory(sizeof(MPI_Offset), comm)) {}

  MPI_Offset fetch_add(MPI_Offset amount) override {
    return std::atomic_ref(*reinterpret_cast<MPI_Offset*>(memory_->data())).fetch_add(amount);
  }

 private:
  std::unique_ptr<shm::SharedMemory> memory_;
};

// A window would do the same, but would start a progress thread on every rank. Few programs use the shared
// file pointer, so only rank 0 has that thread from the start, and another rank from its first use.
class NetworkCounter final : public SharedCounter, remote::TargetMemory {
 public:
  explicit NetworkCounter(Comm& comm) {
    if (comm.rank == 0) target_.emplace(world().process.remote_access(), static_cast<TargetMemory&>(*this));
    address_ = {comm.peer(0).process, bcast_value(target_ ? target_->port() : remote::Port{}, 0, comm)};
  }

  MPI_Offset fetch_add(MPI_Offset amount) override {
    if (target_) return value_.fetch_add(amount);
    if (!origin_) origin_.emplace(world().process.remote_access(), wait);
    MPI_Offset old = 0;
    origin_->await(address_.process,
                   origin_->update(address_, {.target = {remote::Run{0, sizeof old}},
                                              .operand = remote::layout_of(&amount, sizeof amount),
                                              .result = remote::layout_of(&old, sizeof old),
                                              .element_size = sizeof old}));
    return old;
  }

 private:
  static void wait(const std::function<bool()>& met, ProcessId target) {
    world().progress.wait_until(
        [&] {
          world().process.remote_access().poll();
          return met();
        },
        [&] { return "the shared file pointer on rank " + std::to_string(target); });
  }

  std::span<std::byte> bytes() const override { return {}; }

  bool update(remote::OperationCode /*always_an_addition*/, remote::Runs /*always_the_value*/,
              std::span<const std::byte> operand, std::byte* old) override {
    MPI_Offset amount = 0;
    std::memcpy(&amount, operand.data(), sizeof amount);
    const MPI_Offset before = value_.fetch_add(amount);
    std::memcpy(old, &before, sizeof before);
    return true;
  }

  std::atomic<MPI_Offset> value_ = 0;
  std::optional<remote::Target> target_;
  remote::TargetAddress address_{};
  std::optional<remote::Origin> origin_;
};

class WindowCounter final : public SharedCounter {
 public:
  explicit WindowCounter(Comm& comm) {
    api::win_create(&value_, sizeof value_, 1, {}, comm, window_);
    api::win_lock_all(MPI_MODE_NOCHECK, window_of(window_));
  }

  MPI_Offset fetch_add(MPI_Offset amount) override {
    MPI_Offset old = 0;
    api::fetch_and_op(&amount, &old, MPI_OFFSET, 0, 0, op_of(MPI_SUM), window_of(window_));
    api::win_flush(0, window_of(window_));
    return old;
  }

  void close() override {
    api::win_unlock_all(window_of(window_));
    api::win_free(window_);
  }

 private:
  // Only rank 0's is used.
  MPI_Offset value_ = 0;
  MPI_Win window_ = MPI_WIN_NULL;
};

}  // namespace

std::unique_ptr<SharedCounter> make_shared_counter(Comm& comm) {
  if (!spans_machines(comm)) return std::make_unique<MemoryCounter>(comm);
  if (comm.hierarchy->mixes_jobs) return std::make_unique<WindowCounter>(comm);
  return std::make_unique<NetworkCounter>(comm);
}

}  // namespace berth::runtime::mpi::io
