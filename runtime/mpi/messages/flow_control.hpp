#pragma once

#include <cstddef>
#include <vector>

#include "runtime/support/thresholds.hpp"
#include "runtime/transport/peer_table.hpp"

// The arithmetic that bounds a rank's unexpected messages. The Protocol and the NetworkChannel act on it.
namespace berth::runtime::mpi {

// Counts the memory of a rank's unexpected messages, and decides which senders to throttle. A throttled
// sender uses rendezvous for every size, so its data waits in its own buffer. Its envelopes still arrive in
// order, so every receive can still find its message.
class UnexpectedBudget {
 public:
  static std::size_t limit() { return threshold(Threshold::unexpected_limit); }

  explicit UnexpectedBudget(int processes);

  void make_room_for(std::size_t processes) { senders_.resize(processes); }
  std::size_t total() const { return total_; }
  // Returns true if the sender must now be throttled.
  bool charge(ProcessId sender, std::size_t bytes);
  // Returns the senders that are no longer throttled.
  std::vector<ProcessId> refund(ProcessId sender, std::size_t bytes);

  bool throttles(ProcessId sender) { return senders_[sender].throttled; }
  bool throttles_any() const { return !throttled_.empty(); }

 private:
  struct Sender {
    std::size_t bytes = 0;
    bool throttled = false;
  };

  // Each sender may have this much even beyond the limit. So one rank's flood does not stop a program that
  // counts on a few short sends from other ranks being buffered.
  std::size_t reserve_;
  std::size_t total_ = 0;
  PeerTable<Sender> senders_;
  std::vector<ProcessId> throttled_;
};

// A sender on another machine learns late that it is throttled. To bound what it sends meanwhile, it may have
// only a window of messages that the receiver has not yet acknowledged with a credit. This returns the
// window's size.
std::size_t credit_window(std::size_t remote_processes);

// What a message takes of the window. The fixed part stands for the network library's own buffer.
constexpr std::size_t credit_for(std::size_t payload) { return payload + 4096; }

}  // namespace berth::runtime::mpi
