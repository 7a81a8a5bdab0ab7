#pragma once

#include <memory>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/messages/network_channel.hpp"
#include "runtime/transport/shm/collective_region.hpp"
#include "runtime/transport/shm/direct_copy.hpp"
#include "runtime/transport/shm/endpoint.hpp"

namespace berth::runtime::mpi {

// Owns MPI's transports, and sends each packet through the one that reaches its receiver. It also counts the
// packets in the rank record, from which the launcher tells a slow job from a deadlocked one.
class Transports {
 public:
  // This is collective. Packets from the network, and its completions, go to `network_handlers`.
  Transports(Process& process, Network::Handlers network_handlers);

  // Whether the process is on another machine.
  bool is_remote(ProcessId process) const {
    return network_ != nullptr && is_remote_[static_cast<std::size_t>(process)];
  }
  // The longest message that fits in one packet.
  std::size_t eager_limit(ProcessId to) const {
    return is_remote(to) ? Network::largest_packet : shm::Endpoint::largest_packet;
  }

  // Sends a packet, whose payload `fill(destination)` writes. Returns false if there is no room for it now.
  template <class Fill>
  bool try_send(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length, Fill&& fill) {
    return is_remote(to) ? network_->try_send(to, kind, header, length, fill)
                         : try_send_on_machine(to, kind, header, length, fill);
  }
  // The same, for a receiver that is known not to be remote. It keeps the network out of a fast path's code.
  template <class Fill>
  bool try_send_on_machine(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length,
                           Fill&& fill) {
    const auto code = static_cast<std::uint8_t>(kind);
    const bool sent = kind == PacketKind::fragment || kind == PacketKind::last_fragment
                          ? endpoint_.try_send_fragment(to, code, length, fill)
                          : endpoint_.try_send(to, code, header, length, fill);
    if (sent) record_.count_sent();
    return sent;
  }

  // Polls shared memory, as shm::Endpoint::poll() does.
  template <class Handler>
  bool poll_machine(Handler&& handler) {
    return endpoint_.poll([&](const Packet& packet) {
      record_.count_received();
      return handler(packet);
    });
  }

  // Tells a sender to stop sending eager messages to this process, or that it may go on.
  void throttle(ProcessId sender, bool throttled) {
    is_remote(sender) ? network_->throttle(sender, throttled) : endpoint_.throttle(sender, throttled);
  }
  bool is_throttled_by(ProcessId receiver) {
    return is_remote(receiver) ? network_->is_throttled_by(receiver) : endpoint_.is_throttled_by(receiver);
  }

  // Call this when data has moved through shared memory in no packet, so that the launcher sees progress.
  void count_progress() {
    record_.count_sent();
    record_.count_received();
  }

  RankRecord& record() const { return record_; }
  const shm::Segment& segment() const { return *segment_; }
  shm::Endpoint& endpoint() { return endpoint_; }
  shm::DirectCopy& direct_copy() { return direct_copy_; }
  shm::RegionAllocator& regions() { return regions_; }
  // Returns null for a job on one machine.
  NetworkChannel* network() const { return network_.get(); }

 private:
  RankRecord& record_;
  std::unique_ptr<shm::Segment> segment_;
  std::unique_ptr<NetworkChannel> network_;
  std::vector<bool> is_remote_;
  shm::Endpoint endpoint_;
  shm::DirectCopy direct_copy_;
  shm::RegionAllocator regions_;
};

}  // namespace berth::runtime::mpi
