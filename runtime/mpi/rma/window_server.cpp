#include "runtime/mpi/rma/window_server.hpp"

namespace berth::runtime::mpi {
namespace {

// Returns the old value, if that is wanted.
WindowServer::Bytes execute_access(const RmaRequest& request, const Window& window, ProcessId origin) {
  const std::span runs(reinterpret_cast<const remote::Run*>(&request + 1), request.runs);
  window.require_attached(runs, origin);
  WindowServer::Bytes old(request.reply_tag < 0 ? 0 : remote::size_of(runs));
  apply_packed({request.op, request.element, request.compares}, runs, 0,
               reinterpret_cast<const std::byte*>(runs.data() + runs.size()),
               old.empty() ? nullptr : old.data());
  return old;
}

bool try_lock_shared(LockQueue& queue) {
  if (!queue.waiting.empty() || (queue.holders > 0 && queue.exclusive)) return false;
  ++queue.holders;
  queue.exclusive = false;
  return true;
}

}  // namespace

std::shared_ptr<WindowServer> WindowServer::shared() {
  std::shared_ptr<WindowServer> server = world().window_server.lock();
  if (server) return server;
  world().window_server = server = std::make_shared<WindowServer>();
  world().progress.start_task(*server);
  return server;
}

bool WindowServer::advance() {
  Protocol& protocol = world().protocol;
  bool any = false;
  while (UnexpectedMessage* const message = protocol.probe(envelope(any_process, request_tag))) {
    incoming_[message->envelope.peer].waiting.push_back(Matcher::take(*message));
    any = true;
  }
  for (auto origin = incoming_.begin(); origin != incoming_.end();) {
    any = serve(origin->second) || any;
    origin = origin->second.receiving.empty() ? incoming_.erase(origin) : std::next(origin);
  }
  while (!outgoing_.empty() && outgoing_.front().transfer.finished()) outgoing_.pop_front();
  return any;
}

// Returns false if it could do nothing. Afterwards, `waiting` is empty unless `receiving` is not.
bool WindowServer::serve(Incoming& requests) {
  constexpr std::size_t max_bytes_receiving = std::size_t{1} << 20;
  for (bool any = false;; any = true) {
    if (!requests.receiving.empty() && requests.receiving.front().transfer.finished()) {
      execute(requests.receiving.front());
      requests.bytes_receiving -= requests.receiving.front().bytes.size();
      requests.receiving.pop_front();
    } else if (!requests.waiting.empty() && requests.bytes_receiving < max_bytes_receiving) {
      std::unique_ptr<UnexpectedMessage>& message = requests.waiting.front();
      BufferedTransfer& buffered = requests.receiving.emplace_back(Bytes(message->size), message->envelope);
      requests.bytes_receiving += message->size;
      world().protocol.receive_matched(buffered.transfer, std::move(message), Caller::waits);
      requests.waiting.pop_front();
    } else {
      return any;
    }
  }
}

void WindowServer::await_sends() {
  const auto is_finished = [](const BufferedTransfer& buffered) { return buffered.transfer.finished(); };
  world().progress.wait_until([&] { return std::ranges::all_of(outgoing_, is_finished); },
                              [] { return "other ranks to receive one-sided data"; });
}

void WindowServer::send(const Envelope& to, Bytes bytes) {
  if (world().protocol.try_send_eager(raw_data(bytes.data(), bytes.size()), to)) return;
  world().protocol.start_send(outgoing_.emplace_back(std::move(bytes), to).transfer);
}

void WindowServer::execute(const BufferedTransfer& buffered) {
  const auto& request = *reinterpret_cast<const RmaRequest*>(buffered.bytes.data());
  const Envelope reply = envelope(buffered.transfer.envelope.peer, request.reply_tag);
  Window& window = window_of(request.window);
  Bytes answer;
  switch (request.action) {
    case RmaRequest::access: answer = execute_access(request, window, reply.peer); break;
    case RmaRequest::flush: break;
    case RmaRequest::lock:
      window.lock_queue.waiting.push_back({request.lock_kind, reply});
      return grant_locks(window.lock_queue);
    case RmaRequest::try_lock_shared:
      answer.push_back(static_cast<std::byte>(try_lock_shared(window.lock_queue)));
      break;
    case RmaRequest::unlock:
      --window.lock_queue.holders;
      grant_locks(window.lock_queue);
      break;
  }
  if (request.reply_tag >= 0) send(reply, std::move(answer));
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

}  // namespace berth::runtime::mpi
