#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/support/memcheck.hpp"
#include "runtime/support/secret.hpp"
#include "runtime/transport/network/shared_driver.hpp"

namespace berth {

// Carries packets between machines, each sender's in order, and long messages straight between buffers.
// An `owner` is the caller's name for a send or receive. It is handed back when that is complete.
//
// Any process that can reach this machine can send to the wire, so only messages with the job's secret count:
//  - A packet has the secret in its header, and is dropped without it.
//  - A direct transfer has no header. It has a random tag that is used once, and a trailer follows it under
//  the
//    same tag with the secret. The wire matches a sender's messages in order, so a right trailer proves that
//    the data before it came from the same sender. The receive does not complete without that proof.
class Network {
 public:
  static constexpr std::size_t largest_packet = 65536;

  struct Handlers {
    std::function<void(const Packet&)> received;
    std::function<void(void* owner)> completed;
  };

  // The wire must close before this ends.
  Network(SharedWire& wire, std::uint64_t packet_tag, Secret secret, ProcessId self, int processes);

  // A send is never refused, so a caller that can wait asks this first.
  bool has_room(ProcessId to) const {
    return peers_[static_cast<std::size_t>(to)].under_way < most_under_way;
  }

  // `fill(destination)` writes the payload.
  template <class Fill>
  void send(ProcessId to, std::uint8_t kind, Label label, std::size_t length, Fill&& fill) {
    Flight& flight = start_packet(to, kind, label, length);
    fill(flight.buffer->payload.data());
    issue(flight);
  }
  // Before the next poll.
  void claim_last_packet(void* owner) { last_packet_->owner = owner; }

  // Gives the tag that the sender must use.
  std::uint64_t receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner);
  void send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner);

  // False if nothing happened.
  bool poll(const Handlers& handlers);
  // Whether a send or a direct receive is under way.
  bool busy() const { return idle_.size() + listening_flights < flights_.size(); }

  const Traffic& sent() const { return sent_; }
  const Traffic& received() const { return received_; }

 private:
  static constexpr int most_under_way = 32;
  static constexpr std::size_t listening_flights = 32;

  struct Header {
    Secret secret;
    Label label;
    ProcessId sender;
    std::uint32_t sequence;
    std::uint32_t kind;
  };
  struct Buffer {
    Header header;
    std::array<std::byte, largest_packet> payload;
  };
  enum class Role { sending, listening, landing, awaiting_trailer };
  struct Flight : Operation {
    Role role = Role::sending;
    void* owner = nullptr;
    bool issued = false;
    // A direct transfer's data and its trailer point to each other, until one of them is complete.
    Flight* partner = nullptr;
    Secret trailer{};
    // Null until the flight first carries a packet.
    std::unique_ptr<Buffer> buffer;
  };
  struct Peer {
    std::uint32_t next_out = 0;
    std::uint32_t next_in = 0;
    int under_way = 0;
    // One of its sends is in `refused_`, so later ones must not overtake it.
    bool held_up = false;
  };

  Peer& peer(ProcessId process) { return peers_[static_cast<std::size_t>(process)]; }
  Flight& take_flight(Role role, ProcessId other, std::uint64_t tag, void* owner);
  Flight& start_packet(ProcessId to, std::uint8_t kind, Label label, std::size_t length);
  void listen(Flight& flight);
  void issue_with_trailer(Flight& data, Role trailer_role, Secret trailer);
  void issue(Flight& flight);
  bool try_issue(Flight& flight);
  void retry_refused();
  void take_packet(Flight& flight, const Handlers& handlers);
  void deliver_in_order(const Handlers& handlers);

  ProcessId self_;
  std::uint64_t packet_tag_;
  Secret secret_;
  // The tags of direct transfers count up from a start that only this process knows.
  std::uint64_t next_direct_tag_ = random_value<std::uint64_t>();
  // Memcheck does not see an adapter's writes, so under it each buffer is zeroed before it receives.
  bool zeroes_buffers_ = under_memcheck();
  std::vector<Peer> peers_;
  std::deque<Flight> flights_;
  std::vector<Flight*> idle_;
  std::vector<Flight*> refused_;
  // Packets that are complete, and may be ahead of their turn.
  std::vector<Flight*> arrived_;
  Flight* last_packet_ = nullptr;
  Traffic sent_;
  Traffic received_;
  SharedWire::Tap wire_;
};

}  // namespace berth
