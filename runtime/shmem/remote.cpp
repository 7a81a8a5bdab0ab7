#include "runtime/shmem/remote.hpp"

#include <csignal>
#include <utility>

#include "runtime/shmem/pe.hpp"
#include "runtime/support/memcheck.hpp"

namespace berth::runtime::shmem {
namespace {

// This bounds the memory for replies that one PE can make another use.
constexpr std::uint64_t max_pending_replies = 32;
// A driver may need several polls to receive one packet.
constexpr int polls_between_sleeps = 8;
constexpr std::size_t max_packet_data = Network::largest_packet - 128;

template <class Work>
auto or_abort(Work work) {
  try {
    return work();
  } catch (const NetworkFailure& failure) {
    // If a peer has died, the launcher names it and ends this process meanwhile.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    fail(failure.what());
  }
}

// `each(to, from, fragment)` gets the distances from the start on both sides.
template <class Each>
void in_packets(Strided shape, Each each) {
  const std::size_t most = max_packet_data / shape.element;
  for (std::size_t first = 0; first < shape.count; first += most) {
    each(shape.distance(first, shape.to_stride), shape.distance(first, shape.from_stride),
         Strided{shape.element, std::min(most, shape.count - first), shape.to_stride, shape.from_stride});
  }
}

Offset moved(Offset offset, std::ptrdiff_t distance) { return offset + static_cast<Offset>(distance); }

}  // namespace

Remote::Remote(Network& network, PeMapping own, int pes)
    : network_(network),
      own_(own),
      handlers_{[this](const Packet& packet) { handle(packet); }, nullptr},
      peers_(static_cast<std::size_t>(pes)) {
  static_assert(sizeof(RemoteRequest) + max_packet_data <= Network::largest_packet);
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  server_ = std::thread([this] { serve(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Remote::~Remote() {
  stopping_ = true;
  server_.join();
}

void Remote::serve() {
  current_call = "while serving other PEs";
  // This thread sleeps and never yields. After a yield, a thread that computes would keep the CPU for a whole
  // time slice.
  Backoff backoff;
  for (int empty_polls = 0; !stopping_;) {
    // While the program's own thread polls, this one would only compete with it for the CPU and the lock.
    if (polled_by_program_.exchange(false, std::memory_order_relaxed) ||
        empty_polls == polls_between_sleeps) {
      backoff.sleep();
      empty_polls = 0;
    } else if (const std::lock_guard lock(mutex_); poll_locked()) {
      backoff.reset();
      empty_polls = 0;
    } else {
      ++empty_polls;
    }
  }
}

bool Remote::poll_locked() {
  return or_abort([this] { return network_.poll(handlers_); });
}

bool Remote::poll() {
  polled_by_program_.store(true, std::memory_order_relaxed);
  const std::lock_guard lock(mutex_);
  return poll_locked();
}

bool Remote::busy() {
  const std::lock_guard lock(mutex_);
  return network_.busy() || pending_replies_ > 0;
}

void Remote::send_packet(ProcessId to, Kind kind, RemoteRequest request, const std::byte* data) {
  clear_padding(request);
  const Strided packing{request.shape.element, request.shape.count, 1, request.shape.from_stride};
  const std::size_t length = sizeof request + (data != nullptr ? packing.bytes() : 0);
  or_abort([&] {
    network_.send(to, static_cast<std::uint8_t>(kind), {}, length, [&](std::byte* payload) {
      std::memcpy(payload, &request, sizeof request);
      if (data != nullptr) packing.copy(payload + sizeof request, data);
    });
  });
}

// Returns how many replies that PE has now been asked for, which is what await() takes.
std::uint64_t Remote::send(ProcessId to, Kind kind, const RemoteRequest& request, Confirmation confirmation,
                           const std::byte* data) {
  std::uint64_t reply_count = 0;
  const auto try_send = [&] {
    const std::lock_guard lock(mutex_);
    if (!network_.has_room(to) ||
        (confirmation == Confirmation::by_reply && pending_replies_ >= max_pending_replies))
      return false;
    send_packet(to, kind, request, data);
    if (confirmation == Confirmation::none) return true;
    Peer& target = peer(to);
    if (!std::exchange(target.listed, true)) unconfirmed_peers_.push_back(to);
    target.unconfirmed = confirmation == Confirmation::at_quiet;
    if (confirmation == Confirmation::by_reply) ++target.replies_wanted, ++pending_replies_;
    reply_count = target.replies_wanted;
    return true;
  };
  self().wait_until(try_send, to);
  return reply_count;
}

void Remote::await(ProcessId pe, std::uint64_t reply_count) {
  self().wait_until(
      [&] {
        const std::lock_guard lock(mutex_);
        return peer(pe).replies_received >= reply_count;
      },
      pe);
}

void Remote::put(ProcessId pe, Offset to, const std::byte* from, Strided shape) {
  in_packets(shape, [&](std::ptrdiff_t there, std::ptrdiff_t here, Strided fragment) {
    send(pe, Kind::put, {.place = moved(to, there), .shape = fragment}, Confirmation::at_quiet, from + here);
  });
}

void Remote::get(ProcessId pe, std::byte* to, Offset from, Strided shape, When when) {
  std::uint64_t reply_count = 0;
  in_packets(shape, [&](std::ptrdiff_t here, std::ptrdiff_t there, Strided fragment) {
    reply_count = send(pe, Kind::get, {.place = moved(from, there), .shape = fragment, .result = to + here},
                       Confirmation::by_reply);
  });
  if (when == When::now) await(pe, reply_count);
}

void Remote::apply(ProcessId pe, Offset place, const Atomic& atomic, void* old, When when) {
  const std::uint64_t reply_count =
      send(pe, Kind::atomic, {place, {atomic.width, 1, 1, 1}, atomic, static_cast<std::byte*>(old)},
           old != nullptr ? Confirmation::by_reply : Confirmation::at_quiet);
  if (old != nullptr && when == When::now) await(pe, reply_count);
}

void Remote::notify(ProcessId pe, Offset place, const Atomic& atomic) {
  send(pe, Kind::atomic, {.place = place, .atomic = atomic}, Confirmation::none);
}

void Remote::quiet() {
  struct Due {
    ProcessId pe;
    Peer state;
  };
  std::vector<Due> due;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(unconfirmed_peers_, [&](ProcessId pe) {
      Peer& target = peer(pe);
      target.listed = target.unconfirmed || target.replies_received < target.replies_wanted;
      if (target.listed) due.push_back({pe, target});
      return !target.listed;
    });
  }
  // The reply to an empty get confirms the writes before it.
  for (auto& [pe, state] : due) {
    if (state.unconfirmed) state.replies_wanted = send(pe, Kind::get, {}, Confirmation::by_reply);
  }
  for (const auto& [pe, state] : due) await(pe, state.replies_wanted);
}

void Remote::handle(const Packet& packet) {
  RemoteRequest request;
  std::memcpy(&request, packet.payload, sizeof request);
  const Strided unpacking{request.shape.element, request.shape.count, request.shape.to_stride, 1};
  const std::byte* const data = packet.payload + sizeof request;
  std::byte* const place = own_.memory + request.place;
  switch (static_cast<Kind>(packet.kind)) {
    case Kind::put: unpacking.copy(place, data); break;
    case Kind::get: return send_packet(packet.sender, Kind::reply, request, place);
    case Kind::atomic: {
      std::array<std::byte, sizeof(std::uint64_t)> old{};
      request.atomic.apply(place, old.data());
      if (request.result != nullptr) send_packet(packet.sender, Kind::reply, request, old.data());
      break;
    }
    case Kind::reply:
      if (request.result != nullptr) unpacking.copy(request.result, data);
      ++peer(packet.sender).replies_received;
      --pending_replies_;
      break;
  }
  shm::Wakeup::notify(*own_.mailbox);
}

}  // namespace berth::runtime::shmem
