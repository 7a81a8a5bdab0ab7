#include <algorithm>
#include <bit>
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

// The receiver can start only when the first fragment is written, so a short message has short fragments.
std::size_t fragment_length(std::size_t size, bool is_remote) {
  constexpr std::size_t longest = shm::Endpoint::largest_fragment;
  return is_remote ? longest : std::clamp(std::bit_floor(size / 4), longest / 2, longest);
}

}  // namespace

bool Protocol::try_send_fragment(Transfer& send) {
  const ProcessId to = send.envelope.peer;
  // If the receiver has all the data, the program may know that and have freed the buffer.
  if (send.terms.ends_with_fin != 0 && transports_.endpoint().are_fragments_declined(to, send.fragment_tag)) {
    await_fin(send);
    return true;
  }
  const bool is_remote = transports_.is_remote(to);
  const std::size_t length =
      std::min(send.fragments_end - send.moved, fragment_length(send.fragments_end, is_remote));
  const bool can_stream = !is_remote && send.data.type->dense && length >= shm::page;
  shm::StoreSampler& sampler = peer(to).store_sampler;
  const shm::StoreKind stores =
      can_stream ? sampler.next(send.terms.prefers_streaming != 0) : shm::StoreKind{};
  FragmentHeader header{.tag = static_cast<std::uint32_t>(send.fragment_tag),
                        .is_streaming = stores.is_streaming ? 1U : 0U};
  const auto write = [&](std::byte* payload) {
    header.sample_ns = shm::time_if(stores.is_sample, [&] {
      stores.is_streaming ? shm::copy_streaming(payload, send.data.dense_at(send.moved), length)
                          : send.data.pack(send.moved, payload, length);
    });
    return std::bit_cast<MatchHeader>(header);
  };
  const bool is_sent = is_remote ? transports_.try_send(to, PacketKind::fragment,
                                                        std::bit_cast<MatchHeader>(header), length, write)
                                 : transports_.try_send_fragment_on_machine(to, length, write);
  if (!is_sent) return false;
  if (can_stream) sampler.count_fragment();
  send.moved += length;
  if (send.moved == send.fragments_end)
    send.terms.ends_with_fin != 0 ? await_fin(send) : finish_with_last_packet(send);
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
  if (receive.send_buffer != nullptr && !std::exchange(sender.is_timed, true))
    timed_senders_.push_back(receive.envelope.peer);
}

void Protocol::handle_fragment(const Packet& packet) {
  Peer& sender = peer(packet.sender);
  const auto header = std::bit_cast<FragmentHeader>(packet.header);
  sender.waiting_since.reset();
  // The fragment is late if this process has read that part of the message itself.
  if (sender.receiving_fragments.empty() ||
      static_cast<std::uint32_t>(sender.receiving_fragments.front().fragment_tag) != header.tag)
    return;
  Transfer& receive = sender.receiving_fragments.front();
  const std::uint32_t own_ns = shm::time_if(
      header.sample_ns != 0, [&] { receive.data.unpack(receive.moved, packet.payload, packet.length); });
  if (header.sample_ns != 0)
    sender.store_preference.add_sample(header.is_streaming != 0, packet.length, header.sample_ns + own_ns);
  receive.moved += packet.length;
  finish_if_whole(receive);
}

void Protocol::finish_if_whole(Transfer& receive) {
  if (receive.moved < receive.fragments_end) return;
  if (receive.moved < receive.bytes_to_receive())
    transports_.endpoint().decline_fragments(receive.envelope.peer, receive.fragment_tag);
  receive.unlink();
  const bool owes_fin = receive.terms.ends_with_fin != 0;
  receive.state = owes_fin ? Transfer::State::reply_queued : Transfer::State::done;
  if (owes_fin) send_or_queue(receive);
}

[[gnu::noinline]] bool Protocol::read_from_slow_senders() {
  const Clock::time_point now = Clock::now();
  bool has_read = false;
  std::erase_if(timed_senders_, [&](ProcessId process) {
    Peer& sender = peer(process);
    if (sender.receiving_fragments.empty()) {
      sender.waiting_since.reset();
      sender.is_timed = false;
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
