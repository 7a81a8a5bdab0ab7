#include <algorithm>
#include <chrono>

#include "runtime/mpi/messages/protocol.hpp"

// The part of a rendezvous between the CTS and the FIN, if the data goes in fragments. The sender works from
// the start of the message. A receiver that has nothing to do reads from its end, and the two meet.
namespace berth::runtime::mpi {
namespace {

// A sender at work writes a fragment in less time than this.
constexpr std::chrono::microseconds longest_gap{5};
// A shorter read by cross-memory attach spends most of its time entering the kernel.
constexpr std::size_t shortest_read = 65536;
// Sender and receiver work on different fragments at once, each within its own cache.
constexpr std::size_t fragment_length = 16384;

}  // namespace

bool Protocol::try_send_fragment(Transfer& send) {
  const ProcessId to = send.envelope.peer;
  // If the receiver has all the data, the program may know that and have freed the buffer.
  if (send.ends_with_fin && transports_.endpoint().are_fragments_declined(to, send.fragment_tag)) {
    await_fin(send);
    return true;
  }
  const std::size_t length = std::min(send.fragments_end - send.moved, fragment_length);
  const MatchHeader header{.context = static_cast<std::uint32_t>(send.fragment_tag)};
  if (!transports_.try_send_data(to, PacketKind::fragment, header, send.data, send.moved, length))
    return false;
  send.moved += length;
  if (send.moved == send.fragments_end) send.ends_with_fin ? await_fin(send) : finish_with_last_packet(send);
  return true;
}

void Protocol::await_fin(Transfer& send) {
  send.unlink();
  send.state = Transfer::State::awaiting_reply;
}

void Protocol::expect_fragments(Transfer& receive) {
  Peer& sender = peer(receive.envelope.peer);
  receive.unlink();
  receive.state = Transfer::State::receiving_fragments;
  sender.receiving_fragments.push_back(receive);
  if (receive.send_buffer != nullptr && !std::exchange(sender.is_readable, true))
    readable_senders_.push_back(receive.envelope.peer);
}

void Protocol::handle_fragment(const Packet& packet) {
  Peer& sender = peer(packet.sender);
  sender.waiting_since.reset();
  // The fragment is late if this process has read that part of the message itself.
  if (sender.receiving_fragments.empty() ||
      static_cast<std::uint32_t>(sender.receiving_fragments.front().fragment_tag) != packet.header.context)
    return;
  Transfer& receive = sender.receiving_fragments.front();
  receive.data.unpack(receive.moved, packet.payload, packet.length);
  receive.moved += packet.length;
  finish_if_whole(receive);
}

void Protocol::finish_if_whole(Transfer& receive) {
  if (receive.moved < receive.fragments_end) return;
  if (receive.moved < receive.bytes_to_receive())
    transports_.endpoint().decline_fragments(receive.envelope.peer, receive.fragment_tag);
  receive.unlink();
  receive.state = receive.ends_with_fin ? Transfer::State::reply_queued : Transfer::State::done;
  if (receive.ends_with_fin) send_or_queue(receive);
}

[[gnu::noinline]] bool Protocol::read_from_slow_senders() {
  const Clock::time_point now = Clock::now();
  bool has_read = false;
  std::erase_if(readable_senders_, [&](ProcessId process) {
    Peer& sender = peer(process);
    if (sender.receiving_fragments.empty()) {
      sender.waiting_since.reset();
      sender.is_readable = false;
      return true;
    }
    if (!sender.waiting_since) sender.waiting_since = now;
    Transfer& receive = sender.receiving_fragments.front();
    if (receive.send_buffer == nullptr || now - *sender.waiting_since < longest_gap) return false;
    // Each read doubles what has been read. So a sender that comes back soon still does most of the work.
    read_from_end(receive, std::max(shortest_read, receive.bytes_to_receive() - receive.fragments_end));
    finish_if_whole(receive);
    has_read = true;
    return false;
  });
  return has_read;
}

// If this fails, the fragments bring the data after all.
void Protocol::read_from_end(Transfer& receive, std::size_t most) {
  const std::size_t length = std::min(most, receive.fragments_end - receive.moved);
  const std::size_t start = receive.fragments_end - length;
  if (transports_.direct_copy().read(receive.envelope.peer, receive.send_buffer + start,
                                     receive.data.dense_at(start), length)) {
    receive.fragments_end = start;
  } else {
    receive.send_buffer = nullptr;
  }
}

}  // namespace berth::runtime::mpi
