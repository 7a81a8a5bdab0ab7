#pragma once

#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "runtime/transport/remote/engine.hpp"

namespace berth::runtime::remote {

// Names a Target of another process.
struct TargetAddress {
  ProcessId process;
  Port port;
};

// An atomic operation on the memory of a target.
struct Update {
  OperationCode operation{};
  Layout target;
  // It is as long as `target` or empty, unless all of `target` is one element.
  Layout operand;
  // Where the old value goes. It is empty if that is not wanted.
  Layout result;
  // A long update goes in several packets, each of which has whole elements of this size.
  std::size_t element_size = 1;
};

// Accesses the memory of targets, of which each process may have one. A call may wait for room before it
// returns. It then returns the number to give to await(), which is zero if its local buffers are free
// already.
class Origin final : Engine::Receiver {
 public:
  // From this size on, a contiguous put or get is not copied.
  static constexpr std::size_t min_zero_copy = std::size_t{64} << 10;

  // It must poll the Engine until `met()` is true, and not call that again afterwards.
  using Wait = std::function<void(const std::function<bool()>& met, ProcessId awaited)>;

  // If short puts and updates `may_wait`, they can share a message with the flush that follows them.
  Origin(Engine& engine, Wait wait, Network::Urgency urgency = Network::Urgency::prompt);
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;
  ~Origin() override;

  RequestNumber put(TargetAddress to, const Layout& there, const Layout& here);
  // The same, but the source is free on return. A short put is always copied, which is quicker than to wait.
  void blocking_put(TargetAddress to, const Layout& there, const Layout& here);
  RequestNumber get(TargetAddress from, const Layout& there, const Layout& here);
  RequestNumber update(TargetAddress to, const Update& update);
  // The same for one element and no result, but no flush waits for it.
  void notify(TargetAddress to, const Update& update);

  // Starts to make the accesses so far complete at the target. They are when await() returns.
  RequestNumber request_flush(ProcessId process);
  // These two are about that request and all the earlier ones to the process.
  bool is_complete(ProcessId process, RequestNumber request);
  void await(ProcessId process, RequestNumber request);
  // Waits for all the replies that the process owes so far.
  void await_all(ProcessId process);

  // Waits until all accesses so far are complete at their targets.
  void flush_all();
  // Afterwards, no access to that process, or to any, can overtake an earlier one.
  void fence(ProcessId process);
  void fence_all();

 private:
  struct Request {  // NOLINT(bugprone-exception-escape): a small_vector's move allocates nothing.
    // Where the data of a reply goes, or what a direct put sends.
    Layout local;
    // What it takes of the peer's window, for itself and the packets that it confirms.
    std::size_t cost = 0;
    bool is_for_key = false;
  };
  struct Peer {
    Port port = 0;
    std::map<RequestNumber, Request> unanswered;
    std::size_t unanswered_cost = 0;
    // The cost of the packets since the last one that asked for a reply.
    std::size_t unconfirmed_cost = 0;
    // The last request that went in a packet, and the last one that did not.
    RequestNumber last_packet = 0;
    RequestNumber last_transfer = 0;
    bool has_answered_for_key = false;
    std::optional<RdmaKey> key;
  };
  enum class Direction : bool { get, put };

  // Waits until the peer's window has room, and returns `start(peer)`, which runs under the mutex.
  template <class Start>
  RequestNumber when_room(TargetAddress to, Start start);
  RequestNumber add_request(Peer& peer, Request request);
  RequestNumber send_packet(TargetAddress to, PacketKind kind, OperationCode operation, const Layout& there,
                            const Layout& data, Layout result);
  void put_in_packets(TargetAddress to, const Layout& there, const Layout& here);
  std::optional<RequestNumber> try_zero_copy(Direction direction, TargetAddress target, const Layout& there,
                                             const Layout& here);
  std::optional<RdmaKey> key_of(TargetAddress target);
  void start_transfer(Direction direction, TargetAddress target, RequestNumber number, const Run& there,
                      const Run& here, std::optional<RdmaKey> key);
  std::vector<ProcessId> unfinished_peers();
  void handle(const Received& answer) override;
  void finish(ProcessId process, RequestNumber number);

  Engine& engine_;
  Wait wait_;
  Network::Urgency urgency_;
  Port port_ = 0;
  RequestNumber last_request_ = 0;
  std::unordered_map<ProcessId, Peer> peers_;
  // The peers with unconfirmed packets or unanswered requests, and perhaps some that no longer have any.
  std::unordered_set<ProcessId> active_peers_;
  std::atomic<bool> has_started_transfers_ = false;
};

}  // namespace berth::runtime::remote
