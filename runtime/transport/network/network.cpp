#include "runtime/transport/network/network.hpp"

#include <algorithm>

namespace berth::runtime {

Network::Network(SharedDriver& driver, std::uint64_t packet_tag, Secret secret, ProcessId self, int processes)
    : self_(self),
      packet_tag_(packet_tag),
      secret_(secret),
      peers_(static_cast<std::size_t>(processes)),
      driver_(driver) {
  for (std::size_t count = 0; count < posted_packet_receives; ++count) {
    NetworkRequest& request = new_request(Role::receive_packet, -1, packet_tag_, nullptr);
    // A buffer that is not zeroed costs memory only for the pages that get used.
    request.buffer = zeroes_buffers_ ? std::make_unique<Buffer>() : std::make_unique_for_overwrite<Buffer>();
    post_packet_receive(request);
  }
}

Network::NetworkRequest& Network::new_request(Role role, ProcessId other, std::uint64_t tag, void* owner) {
  if (free_requests_.empty()) free_requests_.push_back(&requests_.emplace_back());
  NetworkRequest& request = *free_requests_.back();
  free_requests_.pop_back();
  request.role = role;
  request.peer = other;
  request.tag = tag;
  request.owner = owner;
  request.partner = nullptr;
  return request;
}

Network::NetworkRequest& Network::start_packet(ProcessId to, std::uint8_t kind, MatchHeader match,
                                               std::size_t length) {
  NetworkRequest& request = new_request(Role::send, to, packet_tag_, nullptr);
  if (!request.buffer) request.buffer = std::make_unique_for_overwrite<Buffer>();
  request.buffer->header = {secret_, match, self_, peer(to).next_sequence_out++, kind};
  request.bytes =
      std::as_writable_bytes(std::span(request.buffer.get(), 1)).first(sizeof(PacketHeader) + length);
  last_packet_ = &request;
  return request;
}

void Network::post_packet_receive(NetworkRequest& request) {
  request.bytes = std::as_writable_bytes(std::span(request.buffer.get(), 1));
  issue(request);
}

std::uint64_t Network::receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner) {
  // Of a tag's 56 bits, the top one tells MPI from OpenSHMEM, and the next one direct transfers from packets.
  constexpr std::uint64_t direct_bit = std::uint64_t{1} << 54;
  const std::uint64_t tag = packet_tag_ ^ direct_bit ^ (next_direct_tag_++ % direct_bit);
  if (zeroes_buffers_) std::ranges::fill(bytes, std::byte{});
  NetworkRequest& request = new_request(Role::receive_direct, from, tag, owner);
  request.bytes = bytes;
  issue_with_trailer(request, Role::receive_trailer, {});
  return tag;
}

void Network::send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner) {
  NetworkRequest& request = new_request(Role::send, to, tag, owner);
  request.bytes = bytes;
  issue_with_trailer(request, Role::send, secret_);
}

void Network::issue_with_trailer(NetworkRequest& data, Role trailer_role, Secret trailer) {
  NetworkRequest& second = new_request(trailer_role, data.peer, data.tag, data.owner);
  second.trailer = trailer;
  second.bytes = std::as_writable_bytes(std::span(&second.trailer, 1));
  second.partner = &data;
  data.partner = &second;
  issue(data);
  issue(second);
}

void Network::issue(NetworkRequest& request) {
  if (request.role == Role::send) {
    ++peer(request.peer).sends_in_progress;
    sent_.add(request.bytes.size());
  }
  if (!try_issue(request)) refused_.push_back(&request);
}

bool Network::try_issue(NetworkRequest& request) {
  // If the trailer's receive overtook that of the data, the data would match it.
  if (request.role == Role::receive_trailer && request.partner != nullptr && !request.partner->issued)
    return false;
  if (request.role != Role::send) return request.issued = driver_.receive(request);
  bool& has_refused_send = peer(request.peer).has_refused_send;
  has_refused_send = has_refused_send || !driver_.send(request);
  return !has_refused_send;
}

void Network::retry_refused() {
  for (const NetworkRequest* const request : refused_) {
    if (request->role == Role::send) peer(request->peer).has_refused_send = false;
  }
  std::erase_if(refused_, [this](NetworkRequest* request) { return try_issue(*request); });
}

bool Network::poll(const Handlers& handlers) {
  if (!refused_.empty()) retry_refused();
  auto* const request = static_cast<NetworkRequest*>(driver_.poll());
  if (request == nullptr) return false;
  if (request->role == Role::receive_packet) {
    authenticate_packet(*request, handlers);
    return true;
  }
  if (request->role == Role::send) {
    --peer(request->peer).sends_in_progress;
  } else {
    received_.add(request->bytes.size());
  }
  if (request->role == Role::receive_trailer && request->trailer != secret_)
    throw NetworkFailure(request->peer, "a process outside the job has sent data in its place");
  free_requests_.push_back(request);
  if (request->partner != nullptr) {
    request->partner->partner = nullptr;
  } else if (request->owner != nullptr) {
    handlers.completed(request->owner);
  }
  return true;
}

void Network::authenticate_packet(NetworkRequest& request, const Handlers& handlers) {
  // The length matters too, since the buffer still holds the secret of an earlier packet.
  if (request.bytes.size() < sizeof(PacketHeader) || request.buffer->header.secret != secret_)
    return post_packet_receive(request);
  received_.add(request.bytes.size());
  out_of_order_.push_back(&request);
  deliver_in_order(handlers);
}

// Packets that wait here keep their buffers, and that cannot starve the missing one. A sender's packets match
// receives in order, so the missing one has a buffer already.
void Network::deliver_in_order(const Handlers& handlers) {
  const auto is_due = [this](const NetworkRequest* request) {
    return request->buffer->header.sequence == peer(request->buffer->header.sender).next_sequence_in;
  };
  for (auto due = std::ranges::find_if(out_of_order_, is_due); due != out_of_order_.end();
       due = std::ranges::find_if(out_of_order_, is_due)) {
    NetworkRequest& request = **due;
    out_of_order_.erase(due);
    const auto& [header, payload] = *request.buffer;
    ++peer(header.sender).next_sequence_in;
    handlers.received({header.sender, static_cast<std::uint8_t>(header.kind), header.match, payload.data(),
                       request.bytes.size() - sizeof(PacketHeader)});
    post_packet_receive(request);
  }
}

}  // namespace berth::runtime
