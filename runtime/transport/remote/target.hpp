#pragma once

#include <optional>
#include <span>

#include "runtime/transport/remote/engine.hpp"

namespace berth::runtime::remote {

// What a library says about memory that it exposes. The Engine's progress thread makes these calls too.
class TargetMemory {
 public:
  virtual ~TargetMemory() = default;

  // An origin's offsets count from the start of this. If it is empty they are addresses, and RDMA is not
  // used.
  virtual std::span<std::byte> bytes() const = 0;
  // Is called before each access, and ends the job if the origin may not touch the runs.
  virtual void check(Runs /*runs*/, ProcessId /*origin*/) const {}
  // Carries out an atomic operation. `old` is null unless the origin wants the old value of the runs. It may
  // return false, having changed nothing, and is then called again at each poll.
  virtual bool update(OperationCode operation, Runs runs, std::span<const std::byte> operand,
                      std::byte* old) = 0;
  // Is called after a write, so that a process that waits for one can be woken.
  virtual void note_write() {}
};

// Carries out origins' requests on one piece of memory, for as long as it exists.
class Target final : Engine::Receiver {
 public:
  Target(Engine& engine, TargetMemory& memory, std::optional<Port> port = {});
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() override;

  Port port() const { return port_; }

 private:
  void handle(const Received& request) override;
  bool try_update(const Received& request);
  void receive_direct_put(const Received& request);
  void give_key(const Received& request);
  Header reply_to(const Received& request) const {
    return {request.header.from, port_, request.header.request};
  }
  std::span<std::byte> bytes_named_in(const Received& request) const;
  std::intptr_t base() const { return reinterpret_cast<std::intptr_t>(memory_.bytes().data()); }

  Engine& engine_;
  TargetMemory& memory_;
  Port port_ = 0;
  // The memory is registered when the first origin asks for a key, since an adapter then pins all its pages.
  bool has_tried_to_register_ = false;
  std::optional<RdmaKey> key_;
  std::vector<std::byte> old_value_;
};

}  // namespace berth::runtime::remote
