#pragma once

#include <boost/container/vector.hpp>
#include <deque>
#include <vector>

#include "runtime/support/memcheck.hpp"
#include "runtime/support/secret.hpp"
#include "runtime/transport/network/shared_driver.hpp"
#include "runtime/transport/peer_table.hpp"

namespace berth::runtime {

// Carries packets between machines, each sender's in order, and long messages directly between buffers.
//
// One packet takes this path:
//  1. send() copies it into a buffer of the Network's, behind a header with a sequence number.
//  2. The Driver sends the buffer. If it refuses for now, poll() tries again later.
//  3. The receiver always has 32 receives posted for packets. poll() finds the complete one, and hands its
//     packet to the caller as soon as all earlier packets of that sender have been handed over.
// Each message costs the driver about as much as a kilobyte of data. So in a burst of short packets to one
// process, all but the first few wait for the next poll(), and go in one message.
//
// For a direct transfer, the receiver calls receive_direct(), and passes the tag that it gets to the sender,
// which calls send_direct(). No data is copied here.
//
// An `owner` is the caller's name for a send or receive. poll() hands it back when that is complete.
//
// Any process that can reach this machine can send to the driver, so only messages with the job's secret
// count:
//  - A packet has the secret in its header, and is dropped without it.
//  - A direct transfer has no header. It has a random tag that is used once, and a trailer with the secret
//    follows it under the same tag. The driver matches a sender's messages in order, so a right trailer
//    proves that the data before it came from the same sender. The receive does not complete without it.
class Network {
 public:
  static constexpr std::size_t largest_packet = 65536;
  // That is with its headers.
  static constexpr std::size_t largest_message = largest_packet + 40;

  struct Handlers {
    std::function<void(const Packet&)> received;
    std::function<void(void* owner)> completed;
  };

  // The driver holds buffers of the Network's, so it must be closed before the Network is destroyed.
  Network(SharedDriver& driver, std::uint64_t packet_tag, Secret secret, ProcessId self, int processes,
          DriverLimits limits = {});

  // send() accepts any number of packets. A caller that can wait asks this first, to bound their memory.
  bool has_room(ProcessId to) { return peers_[to].sends_in_progress < max_sends_in_progress; }

  // Whether a short packet may wait for the next poll() even if it is the first of a burst.
  enum class Urgency : bool { may_wait, prompt };

  // Sends a packet, whose payload `fill(destination)` writes.
  template <class Fill>
  void send(ProcessId to, std::uint8_t kind, MatchHeader match, std::size_t length, Fill&& fill,
            Urgency urgency = Urgency::prompt) {
    fill(start_packet(to, kind, match, length, urgency));
    if (!has_open_batch_) issue(*last_message_);
  }
  // Sends a packet without copying its payload. That must stay as it is until the packet has left.
  void send_in_place(ProcessId to, std::uint8_t kind, MatchHeader match, std::span<const std::byte> payload);
  bool can_send_in_place() const { return can_gather_; }
  // Sends the packets that are waiting for the next poll().
  void issue_open_batch();
  // Has poll() report when the packet of the last send() has left. Call it before the next poll().
  void set_owner_of_last_packet(void* owner) { last_message_->owners.push_back(owner); }

  std::size_t largest_direct_transfer() const { return limits_.message_size; }
  // Returns the tag that the sender must use.
  std::uint64_t receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner);
  void send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner);

  // These are as in Driver. RDMA is in no order with packets or with other RDMA, and only its key guards it.
  std::optional<RdmaKey> register_memory(std::span<std::byte> memory, KeyKind kind) {
    return driver_.call(&Driver::register_memory, memory, kind);
  }
  void deregister_memory(const RdmaKey& key) { driver_.call(&Driver::deregister_memory, key); }
  void write(ProcessId to, RdmaKey place, std::span<std::byte> bytes, void* owner);
  void read(ProcessId from, RdmaKey place, std::span<std::byte> bytes, void* owner);
  std::string address() const { return driver_.call(&Driver::address); }
  void add_peer(ProcessId peer, const std::string& address) {
    driver_.call(&Driver::add_peer, peer, address);
  }

  // Handles at most one completion. Returns false if there was none.
  bool poll(const Handlers& handlers);
  // Whether a send or a direct receive is in progress.
  bool busy() const { return free_requests_.size() + posted_packet_receives < requests_.size(); }

  const NetworkDevice& device() const { return device_; }
  const Traffic& sent() const { return sent_; }
  const Traffic& received() const { return received_; }

 private:
  static constexpr int max_sends_in_progress = 32;
  static constexpr std::size_t posted_packet_receives = 32;

  // A message of packets has this header, and then each packet's header and payload.
  struct MessageHeader {
    Secret secret;
    ProcessId sender;
    std::uint32_t sequence;
  };
  struct PacketHeader {
    MatchHeader match;
    std::uint32_t length : 24;
    std::uint32_t kind : 8;
  };
  static_assert(largest_message == sizeof(MessageHeader) + sizeof(PacketHeader) + largest_packet);
  static_assert(largest_message <= DriverLimits::least_message_size);

  enum class Role { send, receive_packet, receive_direct, receive_trailer, write, read };
  // An operation of the driver's, with what the Network needs to complete it.
  struct NetworkRequest : TaggedOperation {
    Role role = Role::send;
    std::vector<void*> owners;
    bool issued = false;
    // A direct transfer's data and its trailer point to each other, until one of them is complete.
    NetworkRequest* partner = nullptr;
    Secret trailer{};
    // The buffer grows to hold the request's packets, and is kept when the request is reused. Memory that is
    // not zeroed costs only the pages that get used.
    boost::container::vector<std::byte> buffer;
  };
  struct Peer {
    std::uint32_t next_sequence_out = 0;
    std::uint32_t next_sequence_in = 0;
    int sends_in_progress = 0;
    // One of its sends is in `refused_`, so later ones must not overtake it.
    bool has_refused_send = false;
  };

  NetworkRequest& new_request(Role role, ProcessId other, std::uint64_t tag, void* owner);
  std::byte* start_packet(ProcessId to, std::uint8_t kind, MatchHeader match, std::size_t length,
                          Urgency urgency);
  void start_message(ProcessId to, std::size_t capacity);
  void add_packet_header(std::uint8_t kind, MatchHeader match, std::size_t length);
  static MessageHeader header_of(const NetworkRequest& request);
  void post_packet_receive(NetworkRequest& request);
  void issue_with_trailer(NetworkRequest& data, Role trailer_role, Secret trailer);
  void issue_rdma(Role role, ProcessId other, RdmaKey place, std::span<std::byte> bytes, void* owner);
  void issue(NetworkRequest& request);
  bool try_issue(NetworkRequest& request);
  void retry_refused();
  void authenticate_packet(NetworkRequest& request, const Handlers& handlers);
  void deliver_in_order(const Handlers& handlers);

  ProcessId self_;
  std::uint64_t packet_tag_;
  Secret secret_;
  DriverLimits limits_;
  NetworkDevice device_;
  bool can_gather_;
  // The tags of direct transfers count up from a start that only this process knows.
  std::uint64_t next_direct_tag_ = random_value<std::uint64_t>();
  // Memcheck does not see an adapter's writes, so under it each buffer is zeroed before it receives.
  bool zeroes_buffers_ = under_memcheck();
  PeerTable<Peer> peers_;
  std::deque<NetworkRequest> requests_;
  std::vector<NetworkRequest*> free_requests_;
  // The requests that the driver has told to try again later, in order.
  std::vector<NetworkRequest*> refused_;
  // The packets that have been received, but not yet handed over, because an earlier one is still missing.
  std::vector<NetworkRequest*> out_of_order_;
  // The message that has the last packet, and whether it is waiting for more.
  NetworkRequest* last_message_ = nullptr;
  bool has_open_batch_ = false;
  // How many short packets in a row have gone to that message's receiver since the last poll.
  int burst_length_ = 0;
  Traffic sent_;
  Traffic received_;
  SharedDriver::Client driver_;
};

}  // namespace berth::runtime
