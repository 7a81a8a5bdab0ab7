#pragma once

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>
#include <utility>

#include "base/rank_record.hpp"
#include "runtime/transport/network/network.hpp"
#include "runtime/transport/remote/packets.hpp"

// remote/ reads and changes the memory of processes on other machines, for MPI's windows and OpenSHMEM alike.
// A Target (target.hpp) exposes memory, and an Origin (origin.hpp) accesses it. A process has one Engine,
// which carries their packets.
//
// An access takes one of three ways:
//
//   in packets               as a direct transfer                    by RDMA
//
//   origin      target       origin                  target          origin                target
//     -- put ------->          -- direct put ------------>             -- key request ------->  the first
//     -- update ---->          <--------- clear to send --             <------------- reply --  time only
//     -- get ------->          == the data ==============>             == write or read =====
//     <----- reply --          <----------------- reply --
//
// A long, contiguous put or get goes by RDMA if the target gives out a key, and otherwise as a direct
// transfer. Neither copies the data. All other accesses go in packets.
//
// libfabric's atomics are not used. The processes on the target's machine change the same words with the
// CPU's atomics, and fi_atomic(3) leaves the result of mixing the two undefined. So the target's CPU does
// them all.
//
// These always hold:
//  - An access completes whatever the target's program is doing, because the Engine has a progress thread.
//  - That thread takes no CPU time while no Origin or Target exists.
//  - A target carries out one origin's packets in order, so a reply also confirms the packets before it.
//  - A direct or RDMA transfer starts after the origin's earlier packets, but later ones may overtake it.
//  - Any thread may make any call. The Engine's mutex guards all of its Origins and Targets.
namespace berth::runtime::remote {

// When a put or get goes by RDMA. Whoever knows a key can read and write the memory, and an adapter that
// makes its own keys makes them easy to guess. So by default only keys of 64 random bits are given out.
enum class RdmaUse : std::uint8_t { with_random_keys, always, never };

// Reads BERTH_RDMA, and throws if its value is not valid.
RdmaUse rdma_use_from_environment();

class Engine {
 public:
  // What is behind a port.
  class Receiver {
   public:
    virtual ~Receiver() = default;
    virtual void handle(const Received& packet) = 0;
  };

  // `on_failure` must end the job.
  Engine(Network& network, int processes, RdmaUse rdma_use, RankRecord& record,
         std::function<void(const NetworkFailure&)> on_failure);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { stop_thread(); }

  // A thread that waits calls this, and the progress thread then keeps out of its way. It returns false if
  // nothing happened.
  bool poll();
  // Call this before the peers start to close their ends. The failures that follow are ignored.
  void prepare_to_close();
  // The messages that this process has sent and received for remote access.
  std::pair<Traffic, Traffic> traffic();

  // Returns `work()`, which runs under the mutex. All the calls below may be made only there, or in a
  // Receiver.
  template <class Work>
  auto locked(Work work) -> decltype(work()) {
    const std::lock_guard lock(mutex_);
    try {
      return work();
    } catch (const NetworkFailure& failure) {
      if (!is_closing_) on_failure_(failure);
      return decltype(work())();
    }
  }

  // A port that all processes agree on must be `shared_port`. Without one, the Engine chooses.
  static constexpr Port shared_port = 0;
  Port open(Receiver& receiver, std::optional<Port> port = {});
  // Whatever is still to come for the port is dropped.
  void close(Port port);

  // Sends a packet, whose data `fill(destination)` writes.
  template <class Fill>
  void send(ProcessId to, PacketKind kind, Header header, Runs runs, std::size_t length, Fill&& fill,
            Network::Urgency urgency = Network::Urgency::prompt) {
    if (!std::exchange(knows_address_[to], true)) introduce(to);
    header.runs = static_cast<std::uint32_t>(runs.size());
    network_.send(
        to, static_cast<std::uint8_t>(kind), {}, sizeof header + runs.size_bytes() + length,
        [&](std::byte* payload) {
          std::memcpy(payload, &header, sizeof header);
          if (!runs.empty()) std::memcpy(payload + sizeof header, runs.data(), runs.size_bytes());
          fill(payload + sizeof header + runs.size_bytes());
        },
        urgency);
    record_.count_remote_sent();
  }
  void send(ProcessId to, PacketKind kind, Header header, Runs runs = {},
            std::span<const std::byte> data = {});

  // Returns an owner for a transfer of the Network's. `then` is called when that transfer is complete.
  void* when_complete(Port port, std::function<void()> then);
  // Calls `attempt` at each poll, until it returns true.
  void keep_trying(Port port, std::function<bool()> attempt);

  Network& network() { return network_; }
  RdmaUse rdma_use() const { return rdma_use_; }

 private:
  struct Completion {
    Port port;
    std::function<void()> then;
    std::list<Completion>::iterator place;
  };
  struct Attempt {
    Port port;
    std::function<bool()> succeeds;
  };

  void introduce(ProcessId to);
  void dispatch(const Packet& packet);
  void complete(const Completion& completion);
  bool poll_network();
  void serve();
  void await_open_port();
  void stop_thread();

  std::mutex mutex_;
  Network& network_;
  RdmaUse rdma_use_;
  RankRecord& record_;
  std::function<void(const NetworkFailure&)> on_failure_;
  Network::Handlers handlers_;
  // Whether the peer has this process's network address.
  PeerTable<bool> knows_address_;
  std::unordered_map<Port, Receiver*> receivers_;
  Port last_port_ = shared_port;
  // This is notified when a port is opened, and when the progress thread must stop.
  std::condition_variable wake_thread_;
  std::list<Completion> completions_;
  std::list<Attempt> attempts_;
  bool is_closing_ = false;
  std::atomic<bool> polled_by_program_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread progress_thread_;
};

}  // namespace berth::runtime::remote
