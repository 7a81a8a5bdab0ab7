#pragma once

#include <memory>
#include <vector>

#include "runtime/bootstrap/process.hpp"
#include "runtime/mpi/datatype_engine/data.hpp"
#include "runtime/mpi/messages/network_channel.hpp"
#include "runtime/mpi/messages/socket_channel.hpp"
#include "runtime/mpi/messages/statistics.hpp"
#include "runtime/support/thresholds.hpp"
#include "runtime/transport/shm/collective_region.hpp"
#include "runtime/transport/shm/direct_copy.hpp"
#include "runtime/transport/shm/endpoint.hpp"
#include "runtime/transport/shm/shared_allocations.hpp"

namespace berth::runtime::mpi {

// Owns MPI's transports, and sends each packet through the one that reaches its receiver: shared memory on
// this machine, the network to the job's other machines, and a socket to another job. It also counts the
// packets in the rank record, from which the launcher tells a slow job from a deadlocked one.
class Transports {
 public:
  // This is collective. Packets from the network or a socket, and their completions, go to `remote_handlers`.
  // `peer_added` is called for each new process of another job.
  Transports(Process& process, Network::Handlers remote_handlers, std::function<void()> peer_added);

  ProcessId self() const { return process_.pmi.rank(); }
  // Every ProcessId in use is below this.
  std::size_t process_count() const { return is_remote_.size(); }
  // Whether the process is on another machine, or in another job.
  bool is_remote(ProcessId process) const {
    return has_remote_ && is_remote_[static_cast<std::size_t>(process)];
  }
  bool has_remote() const { return has_remote_; }
  bool is_in_other_job(ProcessId process) const { return process >= process_.pmi.size(); }
  ProcessName name_of(ProcessId process) const {
    return is_in_other_job(process) ? sockets_->name_of(process) : ProcessName{process_.job_id(), process};
  }
  // The longest message that goes in one packet.
  std::size_t eager_limit(ProcessId to) const {
    return threshold(is_remote(to) ? Threshold::network_eager_limit : Threshold::eager_limit);
  }

  // Sends a packet, whose payload `fill(destination)` writes. Returns false if there is no room for it now.
  template <class Fill>
  bool try_send(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length, Fill&& fill) {
    if (!is_remote(to)) return try_send_on_machine(to, kind, header, length, fill);
    return is_in_other_job(to) ? sockets_->try_send(to, kind, header, length, fill)
                               : network_->try_send(to, kind, header, length, fill);
  }
  // The same, for a receiver that is known not to be remote. It keeps the network out of a fast path's code.
  template <class Fill>
  bool try_send_on_machine(ProcessId to, PacketKind kind, MatchHeader header, std::size_t length,
                           Fill&& fill) {
    const bool sent = endpoint_.try_send(to, static_cast<std::uint8_t>(kind), header, length, fill);
    if (sent) record_.count_sent();
    return sent;
  }
  // The same for an eager packet or a fragment, whose payload is that part of the data's packed form.
  bool try_send_data(ProcessId to, PacketKind kind, MatchHeader header, const Data& data, std::size_t start,
                     std::size_t length);

  // Returns true if the last packet to that process has yet to leave. The remote handlers are then told when
  // it has.
  bool set_owner_of_last_packet(ProcessId to, void* owner);

  // Polls the network and the sockets. Returns false if there was nothing to do.
  bool poll_remote();
  // Whether anything has yet to leave for a remote process, or to arrive in a direct transfer.
  bool is_busy() const;
  // Polls shared memory, as shm::Endpoint::poll() does.
  template <class Handler>
  bool poll_machine(Handler&& handler) {
    return endpoint_.poll([&](const Packet& packet) {
      if (kind_of(packet) != PacketKind::partial_eager) record_.count_received();
      return handler(packet);
    });
  }

  // Tells a sender to stop sending eager messages to this process, or that it may go on.
  void throttle(ProcessId sender, bool throttled);
  bool is_throttled_by(ProcessId receiver);

  // Call this when data has moved through shared memory in no packet, so that the launcher sees progress.
  void count_progress() {
    record_.count_sent();
    record_.count_received();
  }

  // Whether this machine has more ranks than CPUs. All its ranks agree on this, so the choice of a collective
  // algorithm may depend on it.
  bool is_oversubscribed() const { return is_oversubscribed_; }

  RankRecord& record() const { return record_; }
  const shm::Segment& segment() const { return *segment_; }
  shm::Endpoint& endpoint() { return endpoint_; }
  shm::DirectCopy& direct_copy() { return direct_copy_; }
  shm::RegionAllocator& regions() { return regions_; }
  // Returns where a peer's allocation starts in this process, or null if it cannot be mapped.
  const std::byte* map(ProcessId peer, const shm::AllocationName& name) {
    return mappings_.find(direct_copy_, peer, name);
  }
  // These two return nothing for a job on one machine.
  NetworkChannel* network() const { return network_.get(); }
  std::optional<NetworkUse> network_use() const;
  // Whether the library has started a thread, which it does for remote access.
  bool has_progress_thread() const { return process_.running_remote_access() != nullptr; }
  // Returns null until open_sockets() has been called.
  SocketChannel* sockets() const { return sockets_.get(); }
  SocketChannel& open_sockets();

 private:
  const Process& process_;
  Network::Handlers remote_handlers_;
  std::function<void()> peer_added_;
  RankRecord& record_;
  std::unique_ptr<shm::Segment> segment_;
  std::unique_ptr<NetworkChannel> network_;
  std::unique_ptr<SocketChannel> sockets_;
  bool has_remote_;
  bool is_oversubscribed_;
  std::vector<bool> is_remote_;
  shm::Endpoint endpoint_;
  shm::DirectCopy direct_copy_;
  shm::RegionAllocator regions_;
  shm::AllocationMappings mappings_;
};

}  // namespace berth::runtime::mpi
