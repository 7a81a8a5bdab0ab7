#pragma once

#include <span>

#include "base/rank_record.hpp"
#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/common/failure.hpp"
#include "runtime/mpi/messages/flow_control.hpp"
#include "runtime/mpi/messages/packets.hpp"
#include "runtime/transport/network/network.hpp"

namespace berth::runtime::mpi {

// MPI's use of the Network. It adds credit-based flow control, and it ends the job if the network fails.
//
// A packet takes its receiver's memory until it is handled, so each uses up some of the sender's credit
// window. The receiver returns credit as they arrive, whether or not a receive matches them. So a sender that
// is out of credit waits only until the receiver is in some MPI call, as it would for a full ring. A credit
// packet also tells the sender whether it is throttled (flow_control.hpp).
class NetworkChannel {
 public:
  // poll() passes packets and completions on to `handlers`.
  NetworkChannel(Network& network, const Process& process, Network::Handlers handlers);
  NetworkChannel(const NetworkChannel&) = delete;
  NetworkChannel& operator=(const NetworkChannel&) = delete;

  // Returns false if the packet must wait, for credit or for earlier packets to leave.
  template <class Fill>
  bool try_send(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length, Fill&& fill) {
    if (needs_credit(kind) && !try_use_credit(to, length)) return false;
    or_abort([&] { network_.send(to, static_cast<std::uint8_t>(kind), header, length, fill); });
    record_.count_sent();
    return true;
  }

  // The same for an eager packet, whose payload is not copied.
  bool try_send_in_place(ProcessId to, MatchHeader header, std::span<const std::byte> payload);

  // These are as in Network.
  void set_owner_of_last_packet(void* owner) { network_.set_owner_of_last_packet(owner); }
  std::uint64_t receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner);
  void send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner);
  bool poll();
  const Network& network() const { return network_; }

  void throttle(ProcessId sender, bool throttled);
  bool is_throttled_by(ProcessId receiver) { return peer(receiver).throttles_this_process; }

 private:
  struct Peer {
    // How much of its window at the peer this process has used.
    std::size_t credit_used = 0;
    // What this process has received from the peer, and not yet returned credit for.
    std::size_t credit_owed = 0;
    bool throttles_this_process = false;
    bool is_throttled = false;
  };

  // These two answer a packet at once, and have no queue to wait in. Only a few of them can be under way.
  static bool needs_credit(PacketKind kind) {
    return kind != PacketKind::direct_cts && kind != PacketKind::credit;
  }

  Peer& peer(ProcessId process) { return peers_[process]; }
  bool try_use_credit(ProcessId to, std::size_t length);
  void handle(const Packet& packet);
  void send_credit(ProcessId sender);

  template <class Work>
  auto or_abort(Work work) -> decltype(work()) {
    try {
      return work();
    } catch (const NetworkFailure& failure) {
      process_.abort_for(failure, current_call);
    }
  }

  Network& network_;
  const Process& process_;
  RankRecord& record_;
  PeerTable<Peer> peers_;
  std::size_t credit_window_;
  std::function<void(const Packet&)> deliver_;
  Network::Handlers handlers_;
};

}  // namespace berth::runtime::mpi
