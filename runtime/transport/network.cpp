#include "runtime/transport/network.hpp"

#include <algorithm>

namespace berth {

Network::Network(SharedWire& wire, std::uint64_t key_tag, ProcessId self, int processes)
    : self_(self), key_tag_(key_tag), peers_(static_cast<std::size_t>(processes)), wire_(wire) {
  for (std::size_t count = 0; count < listening_flights; ++count)
    listen(take_flight(Role::listening, -1, key_tag_, nullptr));
}

Network::Flight& Network::take_flight(Role role, ProcessId other, std::uint64_t tag, void* owner) {
  if (idle_.empty()) {
    idle_.push_back(&flights_.emplace_back());
    // Not zeroed, so only the pages that get used cost memory.
    idle_.back()->buffer = std::make_unique_for_overwrite<Buffer>();
  }
  Flight& flight = *idle_.back();
  idle_.pop_back();
  flight.role = role;
  flight.peer = other;
  flight.tag = tag;
  flight.owner = owner;
  return flight;
}

Network::Flight& Network::start_packet(ProcessId to, std::uint8_t kind, Label label, std::size_t length) {
  Flight& flight = take_flight(Role::sending, to, key_tag_, nullptr);
  flight.buffer->header = {label, self_, peer(to).next_out++, kind};
  flight.bytes = std::as_writable_bytes(std::span(flight.buffer.get(), 1)).first(sizeof(Header) + length);
  last_packet_ = &flight;
  return flight;
}

void Network::listen(Flight& flight) {
  flight.bytes = std::as_writable_bytes(std::span(flight.buffer.get(), 1));
  issue(flight);
}

std::uint64_t Network::receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner) {
  Flight& flight = take_flight(Role::landing, from, key_tag_ ^ ++direct_receives_, owner);
  flight.bytes = bytes;
  issue(flight);
  return flight.tag;
}

void Network::send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner) {
  Flight& flight = take_flight(Role::sending, to, tag, owner);
  flight.bytes = bytes;
  issue(flight);
}

void Network::issue(Flight& flight) {
  if (flight.role == Role::sending) {
    ++peer(flight.peer).under_way;
    sent_.add(flight.bytes.size());
  }
  if (!try_issue(flight)) refused_.push_back(&flight);
}

bool Network::try_issue(Flight& flight) {
  if (flight.role != Role::sending) return wire_.receive(flight);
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
  if (flight->role == Role::sending) {
    --peer(flight->peer).under_way;
  } else {
    received_.add(flight->bytes.size());
  }
  if (flight->role == Role::listening) {
    arrived_.push_back(flight);
    deliver_in_order(handlers);
  } else {
    idle_.push_back(flight);
    if (flight->owner != nullptr) handlers.completed(flight->owner);
  }
  return true;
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
