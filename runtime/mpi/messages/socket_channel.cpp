#include "runtime/mpi/messages/socket_channel.hpp"

#include <poll.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "runtime/mpi/common/failure.hpp"
#include "runtime/support/host_name.hpp"

namespace berth::runtime::mpi {
namespace {

// A look at the sockets is a system call, which would slow every message within the job down.
constexpr std::chrono::microseconds pause_between_socket_polls{5};
// The limit is for each connection, so that one busy sender cannot starve the others.
constexpr int max_frames_per_poll = 64;

}  // namespace

SocketChannel::SocketChannel(const Process& process, Network::Handlers handlers,
                             std::function<void()> peer_added)
    : pmi_(process.pmi),
      record_(process.record_mapping.record()),
      handlers_(std::move(handlers)),
      peer_added_(std::move(peer_added)),
      own_{{process.job_id(), pmi_.rank()}, listener_.secret(), {}, listener_.port()} {
  host_name().copy(own_.host.data(), own_.host.size() - 1);
}

ProcessId SocketChannel::id_for(const Contact& contact) {
  const auto [entry, is_new] = ids_.emplace(contact.name, pmi_.size() + static_cast<int>(peers_.size()));
  if (is_new) {
    peers_.push_back({contact});
    peer_added_();
  }
  return entry->second;
}

ProcessId SocketChannel::connect(const Contact& contact) {
  const ProcessId process = id_for(contact);
  peer(process).is_connected = true;
  return process;
}

void SocketChannel::disconnect(ProcessId process) { close_connection(process, FrameKind::disconnected); }

void SocketChannel::disconnect_from_all() {
  for (const auto& [name, process] : ids_) close_connection(process, FrameKind::finalized);
}

void SocketChannel::close_connection(ProcessId to, FrameKind kind) {
  Peer& receiver = peer(to);
  receiver.is_connected = false;
  if (!receiver.stream || std::exchange(receiver.is_closing, true)) return;
  append(to, {kind}, 0);
  flush(to);
}

[[gnu::noinline]] bool SocketChannel::may_hear_from_other_job() const {
  return waits_for_other_job_ > 0 || std::ranges::any_of(peers_, &Peer::is_connected);
}

std::byte* SocketChannel::append(ProcessId to, const FrameHeader& header, std::size_t length) {
  Peer& receiver = peer(to);
  if (!receiver.stream) {
    receiver.stream = tcp::call(receiver.contact.host.data(), receiver.contact.port, receiver.contact.secret);
    receiver.stream->append(std::as_bytes(std::span(&own_, 1)));
  }
  std::byte* const frame = receiver.stream->append(sizeof header + length);
  std::memcpy(frame, &header, sizeof header);
  return frame + sizeof header;
}

[[gnu::noinline]] std::byte* SocketChannel::start_packet(ProcessId to, PacketKind kind, MatchHeader header,
                                                         std::size_t length) {
  Peer& receiver = peer(to);
  if (receiver.is_closing || (receiver.stream && receiver.stream->unsent() >= Network::largest_packet))
    return nullptr;
  try {
    std::byte* const payload =
        append(to, {FrameKind::packet, static_cast<std::uint32_t>(kind), header}, length);
    receiver.packets_end = receiver.stream->sent() + receiver.stream->unsent();
    // This shows `mpirun -q` that the job is at work, and leaves its count of packets in flight alone.
    record_.count_sent();
    record_.count_received();
    return payload;
  } catch (const std::runtime_error& failure) {
    abort_for(to, std::string("cannot be reached: ") + failure.what());
  }
}

[[gnu::noinline]] void SocketChannel::throttle(ProcessId sender, bool throttled) {
  peer(sender).is_throttled = throttled;
  send_state(sender);
}

void SocketChannel::send_state(ProcessId to) {
  if (peer(to).is_closing) return;
  try {
    append(to, {peer(to).is_throttled ? FrameKind::throttle : FrameKind::release}, 0);
    flush(to);
  } catch (const std::runtime_error&) {
    // The peer may have finalized already, and then has no use for the frame.
  }
}

[[gnu::noinline]] void SocketChannel::flush(ProcessId to) {
  Peer& receiver = peer(to);
  receiver.stream->flush();
  if ((receiver.stream->unsent() > 0 || receiver.is_closing) && std::ranges::count(sending_, to) == 0)
    sending_.push_back(to);
}

[[gnu::noinline]] bool SocketChannel::set_owner_of_last_packet(ProcessId to, void* owner) {
  Peer& receiver = peer(to);
  if (receiver.stream->sent() >= receiver.packets_end) return false;
  receiver.owners.push_back({receiver.packets_end, owner});
  return true;
}

// Returns true when the stream has nothing left to do.
bool SocketChannel::advance_output(ProcessId to) {
  Peer& receiver = peer(to);
  tcp::FrameStream& stream = *receiver.stream;
  for (; !receiver.owners.empty() && receiver.owners.front().end <= stream.sent();
       receiver.owners.pop_front())
    handlers_.completed(receiver.owners.front().owner);
  if (stream.is_broken() && stream.sent() < receiver.packets_end)
    abort_for(to, "has ended before it received a message");
  if (stream.unsent() > 0 && !stream.is_broken()) return false;
  if (receiver.is_closing || stream.is_broken()) {
    receiver.stream.reset();
    receiver.is_closing = false;
    receiver.packets_end = 0;
  }
  return true;
}

[[gnu::noinline]] bool SocketChannel::poll() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll_) return false;
  bool any = false;
  for (const ProcessId to : sending_) any = peer(to).stream->flush() || any;
  any = std::erase_if(sending_, [this](ProcessId to) { return advance_output(to); }) > 0 || any;
  any = poll_input() || any;
  if (!any) next_poll_ = now + pause_between_socket_polls;
  return any;
}

bool SocketChannel::poll_input() {
  std::vector<pollfd> sockets;
  sockets.reserve(incoming_.size() + 1);
  for (const Incoming& incoming : incoming_) sockets.push_back({incoming.stream.descriptor(), POLLIN, 0});
  sockets.push_back({listener_.descriptor(), POLLIN, 0});
  ::poll(sockets.data(), sockets.size(), 0);
  bool any = false;
  auto socket = sockets.begin();
  for (Incoming& incoming : incoming_) any = ((socket++)->revents != 0 && read(incoming)) || any;
  incoming_.remove_if([](const Incoming& incoming) { return incoming.has_ended; });
  if (socket->revents == 0 && !listener_.has_unproven_callers()) return any;
  try {
    std::optional<tcp::FrameStream> caller = listener_.accept();
    if (caller) incoming_.push_back({std::move(*caller)});
    return any || caller;
  } catch (const std::system_error& failure) {
    std::fprintf(stderr, "berth: rank %d: %s: %s.\n", pmi_.rank(), current_call, failure.what());
    pmi_.abort(MPI_ERR_OTHER);
  }
}

bool SocketChannel::read(Incoming& incoming) {
  int frames = 0;
  for (; frames < max_frames_per_poll && !incoming.has_ended; ++frames) {
    const auto frame = incoming.stream.receive(sizeof(FrameHeader) + Network::largest_packet);
    if (!frame) break;
    handle(incoming, *frame);
  }
  if (!incoming.stream.is_broken() || std::exchange(incoming.has_ended, true)) return frames > 0;
  if (incoming.sender && peer(*incoming.sender).is_connected)
    abort_for(*incoming.sender, "has ended without MPI_Finalize");
  return true;
}

void SocketChannel::handle(Incoming& incoming, std::span<const std::byte> frame) {
  if (!incoming.sender) {
    Contact contact{};
    std::memcpy(&contact, frame.data(), sizeof contact);
    incoming.sender = id_for(contact);
    return;
  }
  FrameHeader header{};
  std::memcpy(&header, frame.data(), sizeof header);
  switch (header.frame) {
    case FrameKind::packet:
      record_.count_sent();
      record_.count_received();
      handlers_.received({*incoming.sender, static_cast<std::uint8_t>(header.packet_kind), header.match,
                          frame.data() + sizeof header, frame.size() - sizeof header});
      break;
    case FrameKind::throttle:
    case FrameKind::release:
      peer(*incoming.sender).throttles_this_process = header.frame == FrameKind::throttle;
      break;
    case FrameKind::finalized: peer(*incoming.sender).is_connected = false; [[fallthrough]];
    case FrameKind::disconnected: incoming.has_ended = true; break;
  }
}

// The MPI call cannot return an error instead, because no one call is waiting for that peer.
void SocketChannel::abort_for(ProcessId process, const std::string& cause) {
  const Contact& contact = peer(process).contact;
  std::fprintf(stderr, "berth: rank %d: %s: rank %ld of a connected job, on %s, %s.\n", pmi_.rank(),
               current_call, contact.name.rank, contact.host.data(), cause.c_str());
  pmi_.abort(MPI_ERR_PROC_ABORTED);
}

}  // namespace berth::runtime::mpi
