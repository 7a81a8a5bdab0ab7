#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/mpi/messages/protocol.hpp"

// The Messenger's flow control, by the rules in flow_control.hpp. A receiver throttles a sender on its own
// machine with a flag in shared memory, and one on another machine with a credit packet.
//
// It returns credit as messages arrive, whether or not a receive wants them. So a sender that is out of
// credit waits only until the receiver is in some MPI call, as it does for a full ring.
namespace berth::mpi {
namespace {

struct Credit {
  std::uint32_t bytes;
  // Not a bool, which would leave undefined padding in the packet.
  std::uint32_t throttled;
};

std::size_t memory_taken_by(const Arrival& arrival) {
  // For the allocator's headers, and the match queues' index.
  constexpr std::size_t bookkeeping = 96;
  return sizeof arrival + bookkeeping + arrival.payload.size();
}

}  // namespace

Arrival& Messenger::keep_unexpected(const Packet& packet, std::size_t size,
                                    std::span<const std::byte> payload) {
  Arrival& arrival = matcher_.keep({packet.sender, packet.label}, size, payload);
  if (budget_.charge(packet.sender, memory_taken_by(arrival))) tell_throttle(packet.sender);
  return arrival;
}

void Messenger::discard_unexpected(std::unique_ptr<Arrival> arrival) {
  for (const ProcessId sender : budget_.refund(arrival->envelope.peer, memory_taken_by(*arrival)))
    tell_throttle(sender);
  matcher_.recycle(std::move(arrival));
}

void Messenger::tell_throttle(ProcessId sender) {
  peer(sender).remote ? send_credit(sender) : endpoint_.throttle(sender, budget_.throttles(sender));
}

void Messenger::send_credit(ProcessId sender) {
  const Credit returned{static_cast<std::uint32_t>(std::exchange(peer(sender).credit_owed, 0)),
                        budget_.throttles(sender) ? 1U : 0U};
  send_packet(sender, credit, {}, sizeof returned,
              [&](std::byte* payload) { std::memcpy(payload, &returned, sizeof returned); });
}

void Messenger::handle_from_network(const Packet& packet) {
  Peer& from = peer(packet.sender);
  if (packet.kind == credit) {
    Credit returned{};
    std::memcpy(&returned, packet.payload, sizeof returned);
    from.credit_used -= returned.bytes;
    from.throttles_us = returned.throttled != 0;
    return record_.count_received();
  }
  handle(packet);
  if (!needs_credit(packet.kind)) return;
  from.credit_owed += credit_for(packet.length);
  if (from.credit_owed >= credit_window_ / 2) send_credit(packet.sender);
}

}  // namespace berth::mpi
