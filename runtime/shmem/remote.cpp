#include "runtime/shmem/remote.hpp"

#include <csignal>
#include <utility>

#include "runtime/shmem/pe.hpp"
#include "runtime/support/memcheck.hpp"

namespace berth::runtime::shmem {
namespace {

// This bounds the answers that a PE can make another hold.
constexpr std::uint64_t most_open_questions = 32;
// A wire may need several for one packet.
constexpr int polls_between_naps = 8;
constexpr std::size_t most_data = Network::largest_packet - 128;

template <class Work>
auto on_network(Work work) {
  try {
    return work();
  } catch (const NetworkFailure& failure) {
    // If a peer has died, the launcher names it and ends this process meanwhile.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    fail(failure.what());
  }
}

// `each(to, from, piece)` gets the distances from the start on both sides.
template <class Each>
void in_packets(Strided shape, Each each) {
  const std::size_t most = most_data / shape.element;
  for (std::size_t first = 0; first < shape.count; first += most) {
    each(shape.distance(first, shape.to_stride), shape.distance(first, shape.from_stride),
         Strided{shape.element, std::min(most, shape.count - first), shape.to_stride, shape.from_stride});
  }
}

Offset moved(Offset offset, std::ptrdiff_t distance) { return offset + static_cast<Offset>(distance); }

}  // namespace

Remote::Remote(Network& network, Neighbour own, int pes)
    : network_(network),
      own_(own),
      handlers_{[this](const Packet& packet) { handle(packet); }, nullptr},
      peers_(static_cast<std::size_t>(pes)) {
  static_assert(sizeof(Request) + most_data <= Network::largest_packet);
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
  // It never yields: a thread that computes would keep the CPU for a whole time slice.
  Backoff backoff;
  for (int vain_polls = 0; !stopping_;) {
    // It would only take the CPU and the lock from a thread that is waiting.
    if (polled_by_program_.exchange(false, std::memory_order_relaxed) || vain_polls == polls_between_naps) {
      backoff.nap();
      vain_polls = 0;
    } else if (const std::lock_guard lock(mutex_); poll_locked()) {
      backoff.reset();
      vain_polls = 0;
    } else {
      ++vain_polls;
    }
  }
}

bool Remote::poll_locked() {
  return on_network([this] { return network_.poll(handlers_); });
}

bool Remote::poll() {
  polled_by_program_.store(true, std::memory_order_relaxed);
  const std::lock_guard lock(mutex_);
  return poll_locked();
}

bool Remote::busy() {
  const std::lock_guard lock(mutex_);
  return network_.busy() || open_questions_ > 0;
}

void Remote::send_packet(ProcessId to, Kind kind, Request request, const std::byte* data) {
  clear_padding(request);
  const Strided packing{request.shape.element, request.shape.count, 1, request.shape.from_stride};
  const std::size_t length = sizeof request + (data != nullptr ? packing.bytes() : 0);
  on_network([&] {
    network_.send(to, static_cast<std::uint8_t>(kind), {}, length, [&](std::byte* payload) {
      std::memcpy(payload, &request, sizeof request);
      if (data != nullptr) packing.copy(payload + sizeof request, data);
    });
  });
}

// Gives the number of the last question to that PE.
std::uint64_t Remote::send(ProcessId to, Kind kind, const Request& request, Sequel sequel,
                           const std::byte* data) {
  std::uint64_t question = 0;
  const auto try_send = [&] {
    const std::lock_guard lock(mutex_);
    if (!network_.has_room(to) || (sequel == Sequel::answer && open_questions_ >= most_open_questions))
      return false;
    send_packet(to, kind, request, data);
    if (sequel == Sequel::none) return true;
    Peer& target = peer(to);
    if (!std::exchange(target.listed, true)) unsettled_.push_back(to);
    target.unconfirmed = sequel == Sequel::unconfirmed;
    if (sequel == Sequel::answer) ++target.asked, ++open_questions_;
    question = target.asked;
    return true;
  };
  self().wait_until(try_send, to);
  return question;
}

void Remote::await(ProcessId pe, std::uint64_t question) {
  self().wait_until(
      [&] {
        const std::lock_guard lock(mutex_);
        return peer(pe).answered >= question;
      },
      pe);
}

void Remote::put(ProcessId pe, Offset to, const std::byte* from, Strided shape) {
  in_packets(shape, [&](std::ptrdiff_t there, std::ptrdiff_t here, Strided piece) {
    send(pe, Kind::put, {.place = moved(to, there), .shape = piece}, Sequel::unconfirmed, from + here);
  });
}

void Remote::get(ProcessId pe, std::byte* to, Offset from, Strided shape, When when) {
  std::uint64_t question = 0;
  in_packets(shape, [&](std::ptrdiff_t here, std::ptrdiff_t there, Strided piece) {
    question = send(pe, Kind::get, {.place = moved(from, there), .shape = piece, .result = to + here},
                    Sequel::answer);
  });
  if (when == When::now) await(pe, question);
}

void Remote::apply(ProcessId pe, Offset place, const Atomic& atomic, void* old, When when) {
  const std::uint64_t question =
      send(pe, Kind::atomic, {place, {atomic.width, 1, 1, 1}, atomic, static_cast<std::byte*>(old)},
           old != nullptr ? Sequel::answer : Sequel::unconfirmed);
  if (old != nullptr && when == When::now) await(pe, question);
}

void Remote::notify(ProcessId pe, Offset place, const Atomic& atomic) {
  send(pe, Kind::atomic, {.place = place, .atomic = atomic}, Sequel::none);
}

void Remote::quiet() {
  struct Due {
    ProcessId pe;
    Peer state;
  };
  std::vector<Due> due;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(unsettled_, [&](ProcessId pe) {
      Peer& target = peer(pe);
      target.listed = target.unconfirmed || target.answered < target.asked;
      if (target.listed) due.push_back({pe, target});
      return !target.listed;
    });
  }
  // A get of nothing.
  for (auto& [pe, state] : due) {
    if (state.unconfirmed) state.asked = send(pe, Kind::get, {}, Sequel::answer);
  }
  for (const auto& [pe, state] : due) await(pe, state.asked);
}

void Remote::handle(const Packet& packet) {
  Request request;
  std::memcpy(&request, packet.payload, sizeof request);
  const Strided unpacking{request.shape.element, request.shape.count, request.shape.to_stride, 1};
  const std::byte* const data = packet.payload + sizeof request;
  std::byte* const place = own_.memory + request.place;
  switch (static_cast<Kind>(packet.kind)) {
    case Kind::put: unpacking.copy(place, data); break;
    case Kind::get: return send_packet(packet.sender, Kind::answer, request, place);
    case Kind::atomic: {
      std::array<std::byte, sizeof(std::uint64_t)> old{};
      request.atomic.apply(place, old.data());
      if (request.result != nullptr) send_packet(packet.sender, Kind::answer, request, old.data());
      break;
    }
    case Kind::answer:
      if (request.result != nullptr) unpacking.copy(request.result, data);
      ++peer(packet.sender).answered;
      --open_questions_;
      break;
  }
  shm::Wakeup::notify(*own_.mailbox);
}

}  // namespace berth::runtime::shmem
