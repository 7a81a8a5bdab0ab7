#include "runtime/transport/network/network.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace berth::runtime {
namespace {

// A program may compute after a few nonblocking sends, as in a halo exchange, so these go at once.
constexpr int packets_before_batch = 4;
constexpr std::size_t longest_batched_packet = 1024;
constexpr std::size_t batch_size = 8192;

}  // namespace

Network::Network(SharedDriver& driver, std::uint64_t packet_tag, Secret secret, ProcessId self, int processes,
                 DriverLimits limits)
    : self_(self),
      packet_tag_(packet_tag),
      secret_(secret),
      limits_(limits),
      device_(driver.device()),
      can_gather_(driver.can_gather()),
      peers_(processes),
      driver_(driver) {
  for (std::size_t count = 0; count < posted_packet_receives; ++count) {
    NetworkRequest& request = new_request(Role::receive_packet, -1, packet_tag_, nullptr);
    zeroes_buffers_ ? request.buffer.resize(largest_message)
                    : request.buffer.resize(largest_message, boost::container::default_init);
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
  request.owners.assign(owner != nullptr ? 1 : 0, owner);
  request.partner = nullptr;
  request.more_bytes = {};
  return request;
}

// Returns where the payload goes.
std::byte* Network::start_packet(ProcessId to, std::uint8_t kind, MatchHeader match, std::size_t length,
                                 Urgency urgency) {
  const bool goes_on_burst =
      length <= longest_batched_packet && burst_length_ > 0 && last_message_->peer == to;
  burst_length_ = goes_on_burst ? std::min(burst_length_, packets_before_batch) + 1 : 1;
  if (urgency == Urgency::may_wait && length <= longest_batched_packet)
    burst_length_ = packets_before_batch + 1;
  const std::size_t size = sizeof(PacketHeader) + length;
  if (!has_open_batch_ || !goes_on_burst || last_message_->bytes.size() + size > batch_size) {
    issue_open_batch();
    has_open_batch_ = burst_length_ > packets_before_batch;
    start_message(to, has_open_batch_ ? batch_size : sizeof(MessageHeader) + size);
  }
  add_packet_header(kind, match, length);
  std::span<std::byte>& bytes = last_message_->bytes;
  bytes = {bytes.data(), bytes.size() + length};
  return bytes.last(length).data();
}

void Network::add_packet_header(std::uint8_t kind, MatchHeader match, std::size_t length) {
  std::span<std::byte>& bytes = last_message_->bytes;
  const PacketHeader header{match, static_cast<std::uint32_t>(length) & 0xFFFFFFU, kind};
  std::memcpy(bytes.data() + bytes.size(), &header, sizeof header);
  bytes = {bytes.data(), bytes.size() + sizeof header};
}

void Network::send_in_place(ProcessId to, std::uint8_t kind, MatchHeader match,
                            std::span<const std::byte> payload) {
  issue_open_batch();
  burst_length_ = 0;
  start_message(to, sizeof(MessageHeader) + sizeof(PacketHeader));
  add_packet_header(kind, match, payload.size());
  last_message_->more_bytes = payload;
  issue(*last_message_);
}

void Network::start_message(ProcessId to, std::size_t capacity) {
  NetworkRequest& request = new_request(Role::send, to, packet_tag_, nullptr);
  if (request.buffer.size() < capacity)
    request.buffer = decltype(request.buffer)(capacity, boost::container::default_init);
  const MessageHeader header{secret_, self_, peers_[to].next_sequence_out++};
  std::memcpy(request.buffer.data(), &header, sizeof header);
  request.bytes = {request.buffer.data(), sizeof header};
  last_message_ = &request;
}

void Network::issue_open_batch() {
  if (std::exchange(has_open_batch_, false)) issue(*last_message_);
}

Network::MessageHeader Network::header_of(const NetworkRequest& request) {
  MessageHeader header{};
  std::memcpy(&header, request.buffer.data(), sizeof header);
  return header;
}

void Network::post_packet_receive(NetworkRequest& request) {
  request.bytes = {request.buffer.data(), request.buffer.size()};
  issue(request);
}

std::uint64_t Network::receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner) {
  // The top bit of a tag tells messages from remote access, and the next one direct transfers from packets.
  const std::uint64_t direct_bit = std::uint64_t{1} << (limits_.tag_bits - 2);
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
  NetworkRequest& second = new_request(trailer_role, data.peer, data.tag, nullptr);
  second.owners = data.owners;
  second.trailer = trailer;
  second.bytes = std::as_writable_bytes(std::span(&second.trailer, 1));
  second.partner = &data;
  data.partner = &second;
  issue(data);
  issue(second);
}

void Network::write(ProcessId to, RdmaKey place, std::span<std::byte> bytes, void* owner) {
  sent_.add(bytes.size());
  issue_rdma(Role::write, to, place, bytes, owner);
}

void Network::read(ProcessId from, RdmaKey place, std::span<std::byte> bytes, void* owner) {
  if (zeroes_buffers_) std::ranges::fill(bytes, std::byte{});
  issue_rdma(Role::read, from, place, bytes, owner);
}

void Network::issue_rdma(Role role, ProcessId other, RdmaKey place, std::span<std::byte> bytes, void* owner) {
  NetworkRequest& request = new_request(role, other, 0, owner);
  request.place = place;
  request.bytes = bytes;
  issue(request);
}

void Network::issue(NetworkRequest& request) {
  if (request.role == Role::send) {
    ++peers_[request.peer].sends_in_progress;
    sent_.add(request.bytes.size() + request.more_bytes.size());
  }
  if (!try_issue(request)) refused_.push_back(&request);
}

bool Network::try_issue(NetworkRequest& request) {
  // If the trailer's receive overtook that of the data, the data would match it.
  if (request.role == Role::receive_trailer && request.partner != nullptr && !request.partner->issued)
    return false;
  if (request.role == Role::write) return driver_.write(request);
  if (request.role == Role::read) return driver_.read(request);
  if (request.role != Role::send) return request.issued = driver_.receive(request);
  bool& has_refused_send = peers_[request.peer].has_refused_send;
  has_refused_send = has_refused_send || !driver_.send(request);
  return !has_refused_send;
}

void Network::retry_refused() {
  for (const NetworkRequest* const request : refused_) {
    if (request->role == Role::send) peers_[request->peer].has_refused_send = false;
  }
  std::erase_if(refused_, [this](NetworkRequest* request) { return try_issue(*request); });
}

bool Network::poll(const Handlers& handlers) {
  issue_open_batch();
  burst_length_ = 0;
  if (!refused_.empty()) retry_refused();
  auto* const request = static_cast<NetworkRequest*>(driver_.poll());
  if (request == nullptr) return false;
  if (request->role == Role::receive_packet) {
    authenticate_packet(*request, handlers);
    // The handler's answers must not wait, since this may be the last poll before the program computes.
    issue_open_batch();
    return true;
  }
  if (request->role == Role::send) {
    --peers_[request->peer].sends_in_progress;
  } else if (request->role != Role::write) {
    received_.add(request->bytes.size());
  }
  if (request->role == Role::receive_trailer && request->trailer != secret_)
    throw NetworkFailure(request->peer, "a process outside the job has sent data in its place");
  if (request->partner != nullptr) {
    request->partner->partner = nullptr;
  } else {
    for (void* const owner : request->owners) handlers.completed(owner);
  }
  free_requests_.push_back(request);
  return true;
}

void Network::authenticate_packet(NetworkRequest& request, const Handlers& handlers) {
  // The length matters too, since the buffer still holds the secret of an earlier packet.
  if (request.bytes.size() < sizeof(MessageHeader) + sizeof(PacketHeader) ||
      header_of(request).secret != secret_)
    return post_packet_receive(request);
  received_.add(request.bytes.size());
  out_of_order_.push_back(&request);
  deliver_in_order(handlers);
}

// Packets that wait here keep their buffers, and that cannot starve the missing one. A sender's packets match
// receives in order, so the missing one has a buffer already.
void Network::deliver_in_order(const Handlers& handlers) {
  const auto is_due = [this](const NetworkRequest* request) {
    const MessageHeader header = header_of(*request);
    return header.sequence == peers_[header.sender].next_sequence_in;
  };
  for (auto due = std::ranges::find_if(out_of_order_, is_due); due != out_of_order_.end();
       due = std::ranges::find_if(out_of_order_, is_due)) {
    NetworkRequest& request = **due;
    out_of_order_.erase(due);
    const ProcessId sender = header_of(request).sender;
    ++peers_[sender].next_sequence_in;
    for (std::span rest = request.bytes.subspan(sizeof(MessageHeader));
         rest.size() >= sizeof(PacketHeader);) {
      PacketHeader header{};
      std::memcpy(&header, rest.data(), sizeof header);
      rest = rest.subspan(sizeof header);
      const std::size_t length = std::min<std::size_t>(header.length, rest.size());
      handlers.received({sender, static_cast<std::uint8_t>(header.kind), header.match, rest.data(), length});
      rest = rest.subspan(length);
    }
    post_packet_receive(request);
  }
}

}  // namespace berth::runtime
