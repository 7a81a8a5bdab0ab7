#include "runtime/mpi/rma/window_server.hpp"

namespace berth::mpi {
namespace {

// Only the owner knows what is attached. The origin's call has returned, so all that is left is to end the
// job.
void require_attached(const Window& window, std::span<const Order::Run> runs, ProcessId origin) {
  for (const auto& [address, length] : runs) {
    Address covered = address;
    auto region = window.attached.upper_bound(address);
    if (region != window.attached.begin()) --region;
    const Address end = address + static_cast<Address>(length);
    for (; covered < end && region != window.attached.end() && region->first <= covered; ++region)
      covered = region->first + region->second;
    if (covered >= end) continue;
    call_handler(
        MPI_ERRORS_ARE_FATAL, window.handle, current_call,
        {MPI_ERR_RMA_RANGE, "rank " + std::to_string(origin) + " named memory that is not attached"});
  }
}

// Gives the old value, if that is wanted.
WindowServer::Bytes carry_out_access(const Order& order, const Window& window, ProcessId origin) {
  const std::span runs(reinterpret_cast<const Order::Run*>(&order + 1), order.runs);
  const auto* const operand = reinterpret_cast<const std::byte*>(runs.data() + runs.size());
  if (window.flavor == MPI_WIN_FLAVOR_DYNAMIC) require_attached(window, runs, origin);

  Access access{order.op, true, order.size, raw_data(pointer_to(runs.front().address), order.size),
                raw_data(operand, order.size)};
  TypeRef layout;
  if (runs.size() > 1) {
    std::vector<Piece> pieces;
    for (const auto& [address, length] : runs)
      pieces.push_back({.displacement = address, .length = length, .type = &datatype_of(MPI_BYTE)});
    layout = compose(std::move(pieces));
    access.target = {0, 1, layout.get()};
  }
  WindowServer::Bytes old(order.reply_tag < 0 ? 0 : order.size);
  if (order.reply_tag >= 0) access.result = raw_data(old.data(), old.size());
  if (order.compares) access.expected = operand + order.size;
  apply(access, order.element);
  return old;
}

}  // namespace

std::shared_ptr<WindowServer> WindowServer::shared() {
  std::shared_ptr<WindowServer> server = world().window_server.lock();
  if (server) return server;
  world().window_server = server = std::make_shared<WindowServer>();
  world().messenger.start_task(*server);
  return server;
}

bool WindowServer::advance() {
  Messenger& messenger = world().messenger;
  bool any = false;
  while (Arrival* const arrival = messenger.probe(envelope(any_process, order_tag))) {
    incoming_[arrival->envelope.peer].waiting.push_back(Matcher::take(*arrival));
    any = true;
  }
  for (auto origin = incoming_.begin(); origin != incoming_.end();) {
    any = serve(origin->second) || any;
    origin = origin->second.receiving.empty() ? incoming_.erase(origin) : std::next(origin);
  }
  while (!outgoing_.empty() && outgoing_.front().transfer.finished()) outgoing_.pop_front();
  return any;
}

// False if it could do nothing. Afterwards, orders wait only if others are being received.
bool WindowServer::serve(Incoming& orders) {
  constexpr std::size_t most_bytes_receiving = std::size_t{1} << 20;
  for (bool any = false;; any = true) {
    if (!orders.receiving.empty() && orders.receiving.front().transfer.finished()) {
      carry_out(orders.receiving.front());
      orders.bytes_receiving -= orders.receiving.front().bytes.size();
      orders.receiving.pop_front();
    } else if (!orders.waiting.empty() && orders.bytes_receiving < most_bytes_receiving) {
      std::unique_ptr<Arrival>& arrival = orders.waiting.front();
      Parcel& parcel = orders.receiving.emplace_back(Bytes(arrival->size), arrival->envelope);
      orders.bytes_receiving += arrival->size;
      world().messenger.receive_taken(parcel.transfer, std::move(arrival));
      orders.waiting.pop_front();
    } else {
      return any;
    }
  }
}

void WindowServer::await_sends() {
  const auto is_finished = [](const Parcel& parcel) { return parcel.transfer.finished(); };
  world().messenger.wait_until([&] { return std::ranges::all_of(outgoing_, is_finished); },
                               [] { return "other ranks to receive one-sided data"; });
}

void WindowServer::send(const Envelope& to, Bytes bytes) {
  if (world().messenger.try_send_now(raw_data(bytes.data(), bytes.size()), to)) return;
  world().messenger.start_send(outgoing_.emplace_back(std::move(bytes), to).transfer);
}

void WindowServer::carry_out(const Parcel& parcel) {
  const auto& order = *reinterpret_cast<const Order*>(parcel.bytes.data());
  const Envelope reply = envelope(parcel.transfer.envelope.peer, order.reply_tag);
  Window& window = window_of(order.window);
  Bytes answer;
  switch (order.action) {
    case Order::access: answer = carry_out_access(order, window, reply.peer); break;
    case Order::flush: break;
    case Order::lock:
      window.lock_queue.waiting.push_back({order.lock_kind, reply});
      return grant_locks(window.lock_queue);
    case Order::unlock:
      --window.lock_queue.holders;
      grant_locks(window.lock_queue);
      break;
  }
  if (order.reply_tag >= 0) send(reply, std::move(answer));
}

void WindowServer::grant_locks(LockQueue& queue) {
  for (; !queue.waiting.empty(); queue.waiting.pop_front()) {
    const auto& [kind, reply] = queue.waiting.front();
    if (queue.holders > 0 && (queue.exclusive || kind == Lock::exclusive)) return;
    ++queue.holders;
    queue.exclusive = kind == Lock::exclusive;
    send(reply, {});
  }
}

}  // namespace berth::mpi
