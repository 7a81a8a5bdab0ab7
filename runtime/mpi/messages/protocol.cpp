#include "runtime/mpi/messages/protocol.hpp"

#include <utility>

// The start of sends and receives, eager messages, and the queues of packets that wait for room.
namespace berth::runtime::mpi {
namespace {

std::size_t memory_taken_by(const UnexpectedMessage& message) {
  // This stands for the allocator's headers and the match queues' index.
  constexpr std::size_t bookkeeping = 96;
  return sizeof message + bookkeeping + message.payload.size();
}

}  // namespace

Protocol::Protocol(Process& process)
    : transports_(process,
                  {[this](const Packet& packet) { handle(packet); },
                   [this](void* owner) { handle_network_completion(*static_cast<Transfer*>(owner)); }},
                  [this] { add_peer(); }),
      statistics_(transports_.record().wants_statistics != 0 ? std::make_unique<Statistics>() : nullptr),
      peers_(process.pmi.size()),
      budget_(process.pmi.size()) {}

void Protocol::add_peer() {
  peers_.resize(transports_.process_count());
  budget_.make_room_for(transports_.process_count());
}

void Protocol::start_send(Transfer& send, bool synchronous) {
  send.state = Transfer::State::done;
  const ProcessId to = send.envelope.peer;
  if (to == no_process) return;
  const std::size_t size = send.data.size();
  const bool is_eager =
      !synchronous && size <= transports_.eager_limit(to) && allocation_to_map(send) == nullptr;
  send.state = is_eager ? Transfer::State::eager_queued : Transfer::State::rts_queued;
  if (!is_eager) count_send(to, size, Statistics::SendKind::rendezvous);
  send_or_queue(send);
}

void Protocol::start_receive(Transfer& receive, Caller caller) {
  if (receive.envelope.peer == no_process) {
    receive.envelope.header = {.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG};
    receive.message_size = 0;
    receive.state = Transfer::State::done;
    return;
  }
  if (UnexpectedMessage* const message = matcher_.find_unexpected(receive.envelope))
    return receive_matched(receive, Matcher::take(*message), caller);
  receive.state = Transfer::State::posted;
  matcher_.post(receive);
}

[[gnu::noinline]] void Protocol::receive_matched(Transfer& receive,
                                                 std::unique_ptr<UnexpectedMessage> message, Caller caller) {
  count_receive(message->size, Statistics::ReceiveKind::unexpected);
  if (message->is_eager()) {
    receive_eager(receive, message->envelope, message->payload.data(), message->size);
  } else {
    answer_rts(receive, message->envelope, message->rts, message->payload, caller);
  }
  discard_unexpected(std::move(message));
}

void Protocol::cancel(Transfer& transfer) {
  switch (transfer.state) {
    case Transfer::State::posted:
    case Transfer::State::eager_queued:
    case Transfer::State::rts_queued:
      transfer.unlink();
      transfer.state = Transfer::State::cancelled;
      break;
    case Transfer::State::awaiting_reply:
      transfer.state = Transfer::State::cancel_queued;
      send_or_queue(transfer);
      break;
    default:
      // The transfer has been matched or has left, so it completes as if there had been no MPI_Cancel.
      break;
  }
}

std::string Protocol::statistics() const {
  return statistics_ ? statistics_->to_text(transports_.network_use()) : "";
}

// Handles an eager packet whose receive is posted, which is the common case, and passes on all others.
// Returns true if more receives are posted, so that it is worth looking for the next packet at once.
bool Protocol::handle(const Packet& packet) {
  const Envelope envelope{packet.sender, packet.header};
  Transfer* const receive = kind_of(packet) == PacketKind::eager ? matcher_.take_posted(envelope) : nullptr;
  if (receive == nullptr) [[unlikely]] {
    dispatch(packet);
    return false;
  }
  count_receive(packet.length, Statistics::ReceiveKind::expected);
  receive_eager(*receive, envelope, packet.payload, packet.length);
  return matcher_.may_have_posted();
}

// The packet is passed by value, so that handle() can keep its own in registers.
[[gnu::noinline]] void Protocol::dispatch(Packet packet) {
  switch (kind_of(packet)) {
    case PacketKind::eager: keep_unexpected(packet, packet.length, {packet.payload, packet.length}); break;
    case PacketKind::partial_eager:
    case PacketKind::long_eager: handle_long_eager(packet); break;
    case PacketKind::rts: handle_rts(packet); break;
    case PacketKind::fragment: handle_fragment(packet); break;
    case PacketKind::cancel: handle_cancel(packet); break;
    case PacketKind::cts: handle_cts(packet); break;
    case PacketKind::direct_cts: handle_direct_cts(packet); break;
    case PacketKind::fin: finish_send(packet, Transfer::State::done); break;
    case PacketKind::cancel_ack: finish_send(packet, Transfer::State::cancelled); break;
    case PacketKind::credit: break;  // The NetworkChannel keeps these to itself.
  }
}

// The packets of one message follow each other, and each repeats the payload of those before it. So a receive
// may match any of them, and only the last can become an unexpected message.
void Protocol::handle_long_eager(const Packet& packet) {
  const Envelope envelope{packet.sender, packet.header};
  const bool is_whole = kind_of(packet) == PacketKind::long_eager;
  Transfer*& receive = peer(packet.sender).receiving_eager;
  if (receive == nullptr) {
    receive = matcher_.take_posted(envelope);
    if (receive == nullptr) {
      if (is_whole) keep_unexpected(packet, packet.length, {packet.payload, packet.length});
      return;
    }
    receive->envelope = envelope;
    receive->moved = 0;
    receive->state = Transfer::State::receiving_eager;
  }
  receive->message_size = packet.length;
  const std::size_t start = std::exchange(receive->moved, receive->bytes_to_receive());
  receive->data.unpack(start, packet.payload + start, receive->moved - start);
  if (!is_whole) return;
  count_receive(packet.length, Statistics::ReceiveKind::expected);
  std::exchange(receive, nullptr)->state = Transfer::State::done;
}

UnexpectedMessage& Protocol::keep_unexpected(const Packet& packet, std::size_t size,
                                             std::span<const std::byte> payload) {
  UnexpectedMessage& message = matcher_.keep({packet.sender, packet.header}, size, payload);
  if (budget_.charge(packet.sender, memory_taken_by(message))) transports_.throttle(packet.sender, true);
  return message;
}

void Protocol::discard_unexpected(std::unique_ptr<UnexpectedMessage> message) {
  for (const ProcessId sender : budget_.refund(message->envelope.peer, memory_taken_by(*message)))
    transports_.throttle(sender, false);
  matcher_.recycle(std::move(message));
}

[[gnu::noinline]] void Protocol::send_or_queue(Transfer& transfer) {
  List<Transfer>& outbox = peer(transfer.envelope.peer).outbox;
  if (outbox.empty() && try_send_queued(transfer)) return;
  outbox.push_back(transfer);
  note_backlog(transfer.envelope.peer);
}

// Sends the packet that the transfer's state calls for, and takes the transfer out of the outbox. Returns
// false if there is no room for the packet.
bool Protocol::try_send_queued(Transfer& transfer) {
  if (transfer.state == Transfer::State::eager_queued &&
      transports_.is_throttled_by(transfer.envelope.peer)) {
    transfer.state = Transfer::State::rts_queued;
    count_send(transfer.envelope.peer, transfer.data.size(), Statistics::SendKind::rendezvous);
  }
  switch (transfer.state) {
    case Transfer::State::eager_queued: return try_send_queued_eager(transfer);
    case Transfer::State::rts_queued: return try_send_rts_or_cancel(transfer, PacketKind::rts);
    case Transfer::State::cancel_queued: return try_send_rts_or_cancel(transfer, PacketKind::cancel);
    default: return try_send_reply(transfer);
  }
}

bool Protocol::try_send_queued_eager(Transfer& send) {
  const std::size_t size = send.data.size();
  if (!transports_.try_send_data(send.envelope.peer, PacketKind::eager, send.envelope.header, send.data, 0,
                                 size))
    return false;
  count_send(send.envelope.peer, size, Statistics::SendKind::eager);
  finish_with_last_packet(send);
  return true;
}

void Protocol::note_backlog(ProcessId process) {
  if (!std::exchange(peer(process).backlogged, true)) backlogged_.push_back(process);
}

// The network moves a packet only during MPI calls, and after this call the program may compute for hours.
// So a transfer to another machine is done only when its last packet has left.
void Protocol::finish_with_last_packet(Transfer& transfer) {
  transfer.unlink();
  const bool has_yet_to_leave = transports_.set_owner_of_last_packet(transfer.envelope.peer, &transfer);
  transfer.state = has_yet_to_leave ? Transfer::State::in_network : Transfer::State::done;
}

[[gnu::noinline]] bool Protocol::send_backlog() {
  bool sent = false;
  std::erase_if(backlogged_, [&](ProcessId process) {
    Peer& to = peer(process);
    while (!to.outbox.empty() && try_send_queued(to.outbox.front())) sent = true;
    std::vector<RequestId>& cancels = to.cancels_to_acknowledge;
    while (!cancels.empty() && try_send_header(process, PacketKind::cancel_ack, {}, {cancels.back()})) {
      cancels.pop_back();
      sent = true;
    }
    // One fragment goes in each pass, so that incoming fragments get their turn.
    if (!to.sending_fragments.empty() && try_send_fragment(to.sending_fragments.front())) sent = true;
    to.backlogged = !to.outbox.empty() || !to.sending_fragments.empty() || !cancels.empty();
    return !to.backlogged;
  });
  return sent;
}

}  // namespace berth::runtime::mpi
