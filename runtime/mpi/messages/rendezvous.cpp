#include <algorithm>
#include <cstring>

#include "runtime/mpi/messages/protocol.hpp"

// The rendezvous protocol, in the order in which its steps happen. protocol.hpp has a diagram.
namespace berth::runtime::mpi {
namespace {

// A provider searches its posted receives one by one, so further direct transfers wait their turn here. The
// limit is for each sender, since one that computes must not hold up the others.
constexpr int max_direct_receives = 8;

// A send does not move until it is answered, so its address can be its id.
RequestId id_of(const Transfer& send) { return static_cast<RequestId>(address_of(&send)); }
Transfer& send_with_id(RequestId id) {
  return *reinterpret_cast<Transfer*>(pointer_to(static_cast<Address>(id)));
}

RendezvousHeader header_in(const Packet& packet) {
  RendezvousHeader header;
  std::memcpy(&header, packet.payload, sizeof header);
  return header;
}

// Returns the send that a reply answers, and takes it out of its queue. It is in one if the program has
// cancelled it too late, or if a FIN comes before its last fragment has gone.
Transfer& answered_send(const RendezvousHeader& reply) {
  Transfer& send = send_with_id(reply.send_id);
  send.unlink();
  return send;
}

std::size_t min_direct_size() { return std::max(threshold(Threshold::direct_copy_min), 1UL); }

std::span<std::byte> next_direct_part(const Data& data, std::size_t start, std::size_t end,
                                      const NetworkChannel& channel) {
  return {data.dense_at(start), std::min(end - start, channel.network().largest_direct_transfer())};
}

}  // namespace

bool Protocol::try_send_header(ProcessId to, PacketKind kind, MatchHeader match, RendezvousHeader header) {
  return transports_.try_send(to, kind, match, sizeof header,
                              [&](std::byte* payload) { std::memcpy(payload, &header, sizeof header); });
}

// Returns null unless the receiver is to copy the message straight from a shared allocation.
const shm::AllocationName* Protocol::allocation_to_map(const Transfer& send) const {
  const Data& data = send.data;
  if (data.size() < min_direct_size() || !data.type->dense || transports_.is_remote(send.envelope.peer))
    return nullptr;
  return shm::shared_allocation_at(data.dense_at(0), data.size());
}

bool Protocol::try_send_rts_or_cancel(Transfer& send, PacketKind kind) {
  const Data& data = send.data;
  const RendezvousHeader header{
      .send_id = id_of(send), .size = data.size(), .buffer = data.type->dense ? data.dense_at(0) : nullptr};
  const shm::AllocationName* const allocation = kind == PacketKind::rts ? allocation_to_map(send) : nullptr;
  const std::size_t length = sizeof header + (allocation != nullptr ? sizeof *allocation : 0);
  const auto fill = [&](std::byte* payload) {
    std::memcpy(payload, &header, sizeof header);
    if (allocation != nullptr) std::memcpy(payload + sizeof header, allocation, sizeof *allocation);
  };
  if (!transports_.try_send(send.envelope.peer, kind, send.envelope.header, length, fill)) return false;
  send.unlink();
  send.state = Transfer::State::awaiting_reply;
  return true;
}

void Protocol::handle_rts(const Packet& packet) {
  const RendezvousHeader rts = header_in(packet);
  const std::span allocation(packet.payload + sizeof rts, packet.length - sizeof rts);
  const Envelope envelope{packet.sender, packet.header};
  if (Transfer* const receive = matcher_.take_posted(envelope)) {
    count_receive(rts.size, Statistics::ReceiveKind::expected);
    answer_rts(*receive, envelope, rts, allocation, Caller::waits);
  } else {
    keep_unexpected(packet, rts.size, allocation).rts = rts;
  }
}

// Chooses how the data moves, now that a receive has matched the RTS.
[[gnu::noinline]] void Protocol::answer_rts(Transfer& receive, const Envelope& envelope, RendezvousHeader rts,
                                            std::span<const std::byte> allocation, Caller caller) {
  receive.envelope = envelope;
  receive.message_size = rts.size;
  receive.moved = 0;
  receive.fragments_end = receive.bytes_to_receive();
  receive.send_id = rts.send_id;
  receive.state = Transfer::State::reply_queued;
  if (try_copy_from_allocation(receive, rts.buffer, allocation)) return send_or_queue(receive);
  const bool suits_direct = receive.bytes_to_receive() >= min_direct_size() && rts.buffer != nullptr &&
                            receive.data.type->dense && !transports_.is_in_other_job(envelope.peer);
  if (suits_direct && transports_.is_remote(envelope.peer)) return start_direct_receive(receive);
  const bool may_read = suits_direct && transports_.direct_copy().may_reach(envelope.peer);
  receive.send_buffer = may_read ? rts.buffer : nullptr;
  if (may_read &&
      (caller == Caller::returns || transports_.is_oversubscribed() || envelope.peer == transports_.self()))
    read_from_end(receive, receive.fragments_end);
  receive.fragment_tag = ++last_fragment_tag_;
  receive.ends_with_fin = receive.send_buffer != nullptr;
  send_or_queue(receive);
}

// `allocation` is empty, or holds the name that came with the RTS.
bool Protocol::try_copy_from_allocation(Transfer& receive, const std::byte* buffer,
                                        std::span<const std::byte> allocation) {
  if (allocation.empty()) return false;
  shm::AllocationName name;
  std::memcpy(&name, allocation.data(), sizeof name);
  const std::byte* const start = transports_.map(receive.envelope.peer, name);
  if (start == nullptr) return false;
  receive.moved = receive.bytes_to_receive();
  receive.data.unpack(0, start + (buffer - name.start), receive.moved);
  return true;
}

bool Protocol::try_send_reply(Transfer& receive) {
  const bool has_all = receive.moved >= receive.fragments_end;
  if (!try_send_header(receive.envelope.peer, has_all ? PacketKind::fin : PacketKind::cts, {},
                       {.send_id = receive.send_id,
                        .size = receive.bytes_to_receive(),
                        .buffer = receive.send_buffer,
                        .tag = receive.fragment_tag})) {
    return false;
  }
  has_all ? finish_with_last_packet(receive) : expect_fragments(receive);
  return true;
}

void Protocol::finish_send(const Packet& reply, Transfer::State outcome) {
  answered_send(header_in(reply)).state = outcome;
}

void Protocol::handle_cts(const Packet& packet) {
  const RendezvousHeader cts = header_in(packet);
  Transfer& send = answered_send(cts);
  send.moved = 0;
  send.fragments_end = cts.size;
  send.fragment_tag = cts.tag;
  send.ends_with_fin = cts.buffer != nullptr;
  send.state = Transfer::State::sending_fragments;
  peer(packet.sender).sending_fragments.push_back(send);
  note_backlog(packet.sender);
}

void Protocol::start_direct_receive(Transfer& receive) {
  Peer& sender = peer(receive.envelope.peer);
  if (sender.direct_receives++ < max_direct_receives) return send_direct_cts(receive);
  receive.state = Transfer::State::direct_queued;
  sender.queued_direct_receives.push_back(receive);
}

void Protocol::send_direct_cts(Transfer& receive) {
  const ProcessId sender = receive.envelope.peer;
  const std::size_t size = receive.bytes_to_receive();
  const auto part = next_direct_part(receive.data, receive.moved, size, *transports_.network());
  const std::uint64_t tag = transports_.network()->receive_direct(sender, part, &receive);
  try_send_header(sender, PacketKind::direct_cts, {}, {receive.send_id, size, receive.moved, nullptr, tag});
  receive.moved += part.size();
  receive.state = Transfer::State::receiving_direct;
}

void Protocol::handle_direct_cts(const Packet& packet) {
  const RendezvousHeader cts = header_in(packet);
  Transfer& send = answered_send(cts);
  send.state = Transfer::State::in_network;
  const auto part = next_direct_part(send.data, cts.start, cts.size, *transports_.network());
  const bool is_last = cts.start + part.size() == cts.size;
  transports_.network()->send_direct(packet.sender, cts.tag, part, is_last ? &send : nullptr);
}

void Protocol::handle_network_completion(Transfer& transfer) {
  if (transfer.state == Transfer::State::receiving_direct) {
    transports_.record().count_received();
    if (transfer.moved < transfer.bytes_to_receive()) return send_direct_cts(transfer);
    Peer& sender = peer(transfer.envelope.peer);
    if (--sender.direct_receives >= max_direct_receives) {
      Transfer& next = sender.queued_direct_receives.front();
      next.unlink();
      send_direct_cts(next);
    }
  }
  transfer.state = Transfer::State::done;
}

// If a receive has matched the RTS already, the sender gets that reply instead, and its send completes.
void Protocol::handle_cancel(const Packet& packet) {
  const RequestId id = header_in(packet).send_id;
  UnexpectedMessage* const message = matcher_.first_unexpected([&](const UnexpectedMessage& candidate) {
    return candidate.envelope.peer == packet.sender && candidate.rts.send_id == id;
  });
  if (message == nullptr) return;
  discard_unexpected(Matcher::take(*message));
  peer(packet.sender).cancels_to_acknowledge.push_back(id);
  note_backlog(packet.sender);
}

}  // namespace berth::runtime::mpi
