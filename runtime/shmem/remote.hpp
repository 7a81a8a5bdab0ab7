#pragma once

#include "runtime/shmem/operations.hpp"
#include "runtime/shmem/symmetric_memory.hpp"
#include "runtime/transport/remote/origin.hpp"
#include "runtime/transport/remote/target.hpp"
#include "runtime/transport/shm/wakeup.hpp"

namespace berth::runtime::shmem {

// OpenSHMEM's use of remote access. It exposes this PE's symmetric memory, and reaches that of PEs on other
// machines. Any thread may make any call.
class Remote final : remote::TargetMemory {
 public:
  Remote(remote::Engine& engine, PeMapping own, std::size_t size);

  void put(ProcessId pe, Offset to, const std::byte* from, Strided shape, When when);
  void get(ProcessId pe, std::byte* to, Offset from, Strided shape, When when);
  // `old` may be null.
  void apply(ProcessId pe, Offset place, const Atomic& atomic, void* old, When when);
  // The same, but quiet() does not wait for it.
  void notify(ProcessId pe, Offset place, const Atomic& atomic);

  void fence() { origin_.fence_all(); }
  void quiet() { origin_.flush_all(); }
  // Returns false if nothing happened.
  bool poll() { return engine_.poll(); }

 private:
  std::span<std::byte> bytes() const override { return {own_.memory, size_}; }
  bool update(remote::OperationCode operation, remote::Runs runs, std::span<const std::byte> operand,
              std::byte* old) override;
  void note_write() override { shm::Wakeup::notify(*own_.mailbox); }

  remote::Engine& engine_;
  PeMapping own_;
  std::size_t size_;
  remote::Origin origin_;
  remote::Target target_;
};

}  // namespace berth::runtime::shmem
