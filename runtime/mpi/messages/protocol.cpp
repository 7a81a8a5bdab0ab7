#include "runtime/mpi/messages/protocol.hpp"

#include <algorithm>
#include <utility>

namespace berth::mpi {
namespace {

using Step = Transfer::Step;
// Below this, the system calls cost more than the second copy that they save.
constexpr std::size_t least_for_direct_copy = 32768;

// A send stays in place until it is answered, so its address can be its ticket.
std::uint64_t ticket_of(const Transfer& send) { return static_cast<std::uint64_t>(address_of(&send)); }
Transfer& send_with(std::uint64_t ticket) {
  return *reinterpret_cast<Transfer*>(pointer_to(static_cast<Address>(ticket)));
}

void receive_whole(Transfer& receive, const Envelope& envelope, const std::byte* payload, std::size_t size) {
  receive.envelope = envelope;
  receive.message_size = size;
  receive.step = Step::done;
  receive.data.unpack(0, payload, receive.bytes_to_move());
}

}  // namespace

Messenger::Messenger(const shm::Segment& segment, Network* network, ProcessId self, int processes,
                     RankRecord& record, pid_t ancestor)
    : endpoint_(segment, self),
      network_(network),
      direct_(segment, self, ancestor),
      record_(record),
      tally_(record.wants_statistics != 0 ? std::make_unique<Tally>(processes) : nullptr),
      peers_(static_cast<std::size_t>(processes)),
      budget_(processes),
      credit_window_(credit_window(peers_.size() - segment.members().size())),
      network_handlers_{[this](const Packet& packet) { handle_from_network(packet); },
                        [this](void* owner) { handle_completion(*static_cast<Transfer*>(owner)); }} {
  for (const ProcessId member : segment.members()) peer(member).remote = false;
}

void Messenger::start_send(Transfer& send, bool synchronous) {
  send.step = Step::done;
  if (send.envelope.peer == no_process) return;
  send.stream_end = send.data.size();
  const std::size_t largest =
      peer(send.envelope.peer).remote ? Network::largest_packet : shm::Endpoint::largest_packet;
  send.step = synchronous || send.data.size() > largest ? Step::to_offer : Step::to_send_whole;
  if (tally_ && send.step == Step::to_offer) tally_->count_send(send.envelope.peer, send.data.size(), false);
  post(send);
}

void Messenger::flush() {
  wait_until([this] { return !has_unfinished(); }, [] { return "its last messages to leave"; });
}

[[gnu::noinline]] void Messenger::report_blocked(const std::string& awaited) {
  const Arrival* const stray =
      matcher_.first_arrival([](const Arrival& arrival) { return !is_internal(arrival.envelope.label); });
  record_.report_blocked(
      std::string(current_call) + ", waiting for " + awaited +
          (stray != nullptr ? "; no receive matches " + describe_message(stray->envelope) : "") +
          (budget_.throttles_any() ? "; its buffer for unexpected messages is full" : ""),
      has_unfinished());
}

void Messenger::start_receive(Transfer& receive) {
  if (receive.envelope.peer == no_process) {
    return receive_whole(receive, {no_process, {.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG}}, nullptr, 0);
  }
  if (Arrival* const arrival = matcher_.find_arrival(receive.envelope))
    return receive_taken(receive, Matcher::take(*arrival));
  receive.step = Step::posted;
  matcher_.post(receive);
}

[[gnu::noinline]] void Messenger::receive_taken(Transfer& receive, std::unique_ptr<Arrival> arrival) {
  count_receive(arrival->size, false);
  arrival->offer.ticket == 0
      ? receive_whole(receive, arrival->envelope, arrival->payload.data(), arrival->size)
      : accept(receive, arrival->envelope, arrival->offer);
  discard_unexpected(std::move(arrival));
}

[[gnu::noinline]] bool Messenger::do_chores() {
  bool any = network_ != nullptr && poll_network();
  any = (has_backlog() && drain_backlog()) || any;
  for (auto task = tasks_.begin(); task != tasks_.end();) any = (task++)->advance() || any;
  return any;
}

void Messenger::cancel(Transfer& transfer) {
  if (transfer.step == Step::posted || transfer.step == Step::to_send_whole ||
      transfer.step == Step::to_offer) {
    transfer.unlink();
    transfer.step = Step::cancelled;
  } else if (transfer.step == Step::awaiting_acceptance) {
    transfer.step = Step::to_withdraw;
    post(transfer);
  }
}

bool Messenger::handle(const Packet& packet) {
  record_.count_received();
  Transfer* const receive =
      packet.kind == whole ? matcher_.take_posted({packet.sender, packet.label}) : nullptr;
  if (receive == nullptr) [[unlikely]] {
    handle_unusual(packet);
    return false;
  }
  count_receive(packet.length, true);
  receive_whole(*receive, {packet.sender, packet.label}, packet.payload, packet.length);
  return matcher_.expects_more();
}

// By value, so that the caller's packet can stay in registers.
[[gnu::noinline]] void Messenger::handle_unusual(Packet packet) {
  if (packet.kind != whole)
    return packet.kind == piece || packet.kind == last_piece ? handle_piece(packet) : handle_control(packet);
  keep_unexpected(packet, packet.length, {packet.payload, packet.length});
}

[[gnu::noinline]] void Messenger::handle_piece(const Packet& packet) {
  Transfer& receive = peer(packet.sender).filling.front();
  receive.data.unpack(receive.moved, packet.payload, packet.length);
  receive.moved += packet.length;
  if (packet.kind != last_piece) return;
  receive.unlink();
  receive.step = Step::done;
}

[[gnu::noinline]] void Messenger::handle_control(const Packet& packet) {
  Peer& from = peer(packet.sender);
  Control control;
  std::memcpy(&control, packet.payload, sizeof control);
  if (packet.kind == offer) {
    if (Transfer* const receive = matcher_.take_posted({packet.sender, packet.label})) {
      count_receive(control.size, true);
      return accept(*receive, {packet.sender, packet.label}, control);
    }
    keep_unexpected(packet, control.size, {}).offer = control;
  } else if (packet.kind == invitation) {
    Transfer& send = send_with(control.ticket);
    if (direct_.write(packet.sender, control.buffer + control.start, send.data.dense_at(control.start),
                      control.size - control.start)) {
      send.stream_end = control.start;
    }
  } else if (packet.kind == acceptance) {
    Transfer& send = send_with(control.ticket);
    // It is in the outbox if a withdrawal came too late.
    send.unlink();
    send.moved = control.start;
    send.stream_end = std::min(send.stream_end, control.size);
    send.step = control.start == control.size ? Step::done : Step::streaming;
    if (send.finished()) return;
    from.streaming.push_back(send);
    note_backlog(packet.sender);
  } else if (packet.kind == clearance) {
    handle_clearance(send_with(control.ticket), control);
  } else if (packet.kind == withdrawal) {
    Arrival* const arrival = matcher_.first_arrival([&](const Arrival& a) {
      return a.envelope.peer == packet.sender && a.offer.ticket == control.ticket;
    });
    if (arrival == nullptr) return;
    discard_unexpected(Matcher::take(*arrival));
    from.withdrawals_to_confirm.push_back(control.ticket);
    note_backlog(packet.sender);
  } else {
    send_with(control.ticket).step = Step::cancelled;
  }
}

[[gnu::noinline]] void Messenger::accept(Transfer& receive, const Envelope& envelope, Control offered) {
  receive.envelope = envelope;
  receive.message_size = offered.size;
  receive.moved = 0;
  receive.ticket = offered.ticket;
  receive.step = Step::to_accept;
  const std::size_t size = receive.bytes_to_move();
  const bool direct = size >= least_for_direct_copy && offered.buffer != nullptr && receive.data.type->dense;
  if (direct && peer(envelope.peer).remote) return send_clearance(receive);
  if (direct && direct_.may_reach(envelope.peer)) {
    std::byte* const buffer = receive.data.dense_at(0);
    const std::size_t half = size / 2 / shm::cache_line * shm::cache_line;
    const std::size_t own_part =
        send_control(envelope.peer, invitation, {}, {offered.ticket, size, half, buffer}) ? half : size;
    if (direct_.read(envelope.peer, offered.buffer, buffer, own_part)) receive.moved = own_part;
  }
  post(receive);
}

bool Messenger::send_control(ProcessId to, Kind kind, Label label, Control control) {
  return send_packet(to, kind, label, sizeof control,
                     [&](std::byte* payload) { std::memcpy(payload, &control, sizeof control); });
}

// Sends the packet that the transfer is waiting to send. False if there is no room for it.
bool Messenger::try_next_step(Transfer& transfer) {
  const ProcessId to = transfer.envelope.peer;
  if (transfer.step == Step::to_send_whole && is_throttled_by(to)) {
    transfer.step = Step::to_offer;
    if (tally_) tally_->count_send(to, transfer.data.size(), false);
  }
  if (transfer.step == Step::to_send_whole) {
    if (!send_whole(transfer.data, transfer.envelope, transfer.data.size())) return false;
    finish_with_last_packet(transfer);
  } else if (transfer.step == Step::to_accept) {
    if (!send_control(to, acceptance, {}, {transfer.ticket, transfer.bytes_to_move(), transfer.moved}))
      return false;
    transfer.step = Step::filling;
    if (transfer.moved == transfer.bytes_to_move()) finish_with_last_packet(transfer);
  } else {
    const Kind kind = transfer.step == Step::to_offer ? offer : withdrawal;
    const Data& data = transfer.data;
    const Control control{ticket_of(transfer), data.size(), 0, data.type->dense ? data.dense_at(0) : nullptr};
    if (!send_control(to, kind, transfer.envelope.label, control)) return false;
    transfer.step = Step::awaiting_acceptance;
  }
  transfer.unlink();
  if (transfer.step == Step::filling) peer(to).filling.push_back(transfer);
  return true;
}

[[gnu::noinline]] void Messenger::post(Transfer& transfer) {
  List<Transfer>& outbox = peer(transfer.envelope.peer).outbox;
  if (outbox.empty() && try_next_step(transfer)) return;
  outbox.push_back(transfer);
  note_backlog(transfer.envelope.peer);
}

void Messenger::note_backlog(ProcessId process) {
  if (!std::exchange(peer(process).backlogged, true)) backlogged_.push_back(process);
}

// One piece at a time, so that incoming pieces get their turn.
bool Messenger::stream(Transfer& send) {
  const std::size_t length = std::min(send.stream_end - send.moved, shm::Endpoint::largest_bulk_packet);
  const bool last = send.moved + length == send.stream_end;
  const auto fill = [&](std::byte* payload) { send.data.pack(send.moved, payload, length); };
  if (!send_packet(send.envelope.peer, last ? last_piece : piece, {}, length, fill)) return false;
  send.moved += length;
  if (last) {
    send.unlink();
    finish_with_last_packet(send);
  }
  return true;
}

// The network moves a packet only during MPI calls, and after this one the program may compute for hours.
void Messenger::finish_with_last_packet(Transfer& transfer) {
  const bool remote = peer(transfer.envelope.peer).remote;
  transfer.step = remote ? Step::leaving : Step::done;
  if (remote) network_->claim_last_packet(&transfer);
}

[[gnu::noinline]] bool Messenger::drain_backlog() {
  bool sent = false;
  std::erase_if(backlogged_, [&](ProcessId process) {
    Peer& to = peer(process);
    while (!to.outbox.empty() && try_next_step(to.outbox.front())) sent = true;
    auto& tickets = to.withdrawals_to_confirm;
    for (; !tickets.empty() && send_control(process, withdrawn, {}, {tickets.back()}); sent = true)
      tickets.pop_back();
    if (!to.streaming.empty() && stream(to.streaming.front())) sent = true;
    to.backlogged = !to.outbox.empty() || !to.streaming.empty() || !tickets.empty();
    return !to.backlogged;
  });
  return sent;
}

}  // namespace berth::mpi
