#include "runtime/transport/network/network.hpp"

#include <algorithm>

namespace berth {

Network::Network(SharedWire& wire, std::uint64_t packet_tag, Secret secret, ProcessId self, int processes)
    : self_(self),
      packet_tag_(packet_tag),
      secret_(secret),
      peers_(static_cast<std::size_t>(processes)),
      wire_(wire) {
  for (std::size_t count = 0; count < listening_flights; ++count) {
    Flight& flight = take_flight(Role::listening, -1, packet_tag_, nullptr);
    // Otherwise not zeroed, so only the pages that get used cost memory.
    flight.buffer = zeroes_buffers_ ? std::make_unique<Buffer>() : std::make_unique_for_overwrite<Buffer>();
    listen(flight);
  }
}

Network::Flight& Network::take_flight(Role role, ProcessId other, std::uint64_t tag, void* owner) {
  if (idle_.empty()) idle_.push_back(&flights_.emplace_back());
  Flight& flight = *idle_.back();
  idle_.pop_back();
  flight.role = role;
  flight.peer = other;
  flight.tag = tag;
  flight.owner = owner;
  flight.partner = nullptr;
  return flight;
}

Network::Flight& Network::start_packet(ProcessId to, std::uint8_t kind, Label label, std::size_t length) {
  Flight& flight = take_flight(Role::sending, to, packet_tag_, nullptr);
  if (!flight.buffer) flight.buffer = std::make_unique_for_overwrite<Buffer>();
  flight.buffer->header = {secret_, label, self_, peer(to).next_out++, kind};
  flight.bytes = std::as_writable_bytes(std::span(flight.buffer.get(), 1)).first(sizeof(Header) + length);
  last_packet_ = &flight;
  return flight;
}

void Network::listen(Flight& flight) {
  flight.bytes = std::as_writable_bytes(std::span(flight.buffer.get(), 1));
  issue(flight);
}

std::uint64_t Network::receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner) {
  // Of the 56 bits, the top one tells this network from the other layer's, and the next from its packets.
  constexpr std::uint64_t direct_bit = std::uint64_t{1} << 54;
  const std::uint64_t tag = packet_tag_ ^ direct_bit ^ (next_direct_tag_++ % direct_bit);
  if (zeroes_buffers_) std::ranges::fill(bytes, std::byte{});
  Flight& flight = take_flight(Role::landing, from, tag, owner);
  flight.bytes = bytes;
  issue_with_trailer(flight, Role::awaiting_trailer, {});
  return tag;
}

void Network::send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner) {
  Flight& flight = take_flight(Role::sending, to, tag, owner);
  flight.bytes = bytes;
  issue_with_trailer(flight, Role::sending, secret_);
}

void Network::issue_with_trailer(Flight& data, Role trailer_role, Secret trailer) {
  Flight& second = take_flight(trailer_role, data.peer, data.tag, data.owner);
  second.trailer = trailer;
  second.bytes = std::as_writable_bytes(std::span(&second.trailer, 1));
  second.partner = &data;
  data.partner = &second;
  issue(data);
  issue(second);
}

void Network::issue(Flight& flight) {
  if (flight.role == Role::sending) {
    ++peer(flight.peer).under_way;
    sent_.add(flight.bytes.size());
  }
  if (!try_issue(flight)) refused_.push_back(&flight);
}

bool Network::try_issue(Flight& flight) {
  // If the trailer's receive overtook that of the data, the data would match it.
  if (flight.role == Role::awaiting_trailer && flight.partner != nullptr && !flight.partner->issued)
    return false;
  if (flight.role != Role::sending) return flight.issued = wire_.receive(flight);
  bool& held_up = peer(flight.peer).held_up;
  held_up = held_up || !wire_.send(flight);
  return !held_up;
}

void Network::retry_refused() {
  for (const Flight* const flight : refused_) {
    if (flight->role == Role::sending) peer(flight->peer).held_up = false;
  }
  std::erase_if(refused_, [this](Flight* flight) { return try_issue(*flight); });
}

bool Network::poll(const Handlers& handlers) {
  if (!refused_.empty()) retry_refused();
  auto* const flight = static_cast<Flight*>(wire_.poll());
  if (flight == nullptr) return false;
  if (flight->role == Role::listening) {
    take_packet(*flight, handlers);
    return true;
  }
  if (flight->role == Role::sending) {
    --peer(flight->peer).under_way;
  } else {
    received_.add(flight->bytes.size());
  }
  if (flight->role == Role::awaiting_trailer && flight->trailer != secret_)
    throw WireFailure(flight->peer, "a process outside the job has sent data in its place");
  idle_.push_back(flight);
  if (flight->partner != nullptr) {
    flight->partner->partner = nullptr;
  } else if (flight->owner != nullptr) {
    handlers.completed(flight->owner);
  }
  return true;
}

void Network::take_packet(Flight& flight, const Handlers& handlers) {
  // The length matters too, since the buffer still holds the secret of an earlier packet.
  if (flight.bytes.size() < sizeof(Header) || flight.buffer->header.secret != secret_) return listen(flight);
  received_.add(flight.bytes.size());
  arrived_.push_back(&flight);
  deliver_in_order(handlers);
}

// A sender's packets match receives in order, so one that is late already has its buffer.
void Network::deliver_in_order(const Handlers& handlers) {
  const auto is_due = [this](const Flight* flight) {
    return flight->buffer->header.sequence == peer(flight->buffer->header.sender).next_in;
  };
  for (auto due = std::ranges::find_if(arrived_, is_due); due != arrived_.end();
       due = std::ranges::find_if(arrived_, is_due)) {
    Flight& flight = **due;
    arrived_.erase(due);
    const auto& [header, payload] = *flight.buffer;
    ++peer(header.sender).next_in;
    handlers.received({header.sender, static_cast<std::uint8_t>(header.kind), header.label, payload.data(),
                       flight.bytes.size() - sizeof(Header)});
    listen(flight);
  }
}

}  // namespace berth
