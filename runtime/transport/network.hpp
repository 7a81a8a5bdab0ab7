#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/transport/shared_wire.hpp"

namespace berth {

// Carries packets between machines, each sender's in order, and long messages straight between buffers.
// An `owner` is the caller's name for a send or receive. It is handed back when that is complete.
class Network {
 public:
  static constexpr std::size_t largest_packet = 65536;

  struct Handlers {
    std::function<void(const Packet&)> received;
    std::function<void(void* owner)> completed;
  };

  // The wire must close before this ends.
  Network(SharedWire& wire, std::uint64_t key_tag, ProcessId self, int processes);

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
    Label label;
    ProcessId sender;
    std::uint32_t sequence;
    std::uint32_t kind;
  };
  struct Buffer {
    Header header;
    std::array<std::byte, largest_packet> payload;
  };
  enum class Role { sending, listening, landing };
  struct Flight : Operation {
    Role role = Role::sending;
    void* owner = nullptr;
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
  void issue(Flight& flight);
  bool try_issue(Flight& flight);
  void retry_refused();
  void deliver_in_order(const Handlers& handlers);

  ProcessId self_;
  // The tag of packets. A stranger's messages lack it, and match no receive.
  std::uint64_t key_tag_;
  std::uint64_t direct_receives_ = 0;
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
