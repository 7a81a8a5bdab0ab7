#include "runtime/transport/remote/engine.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "runtime/support/backoff.hpp"

namespace berth::runtime::remote {
namespace {

// A driver may need several polls to receive one packet.
constexpr int polls_between_sleeps = 8;

static_assert(sizeof(Header) + (max_packet_runs + 32) * sizeof(Run) + max_packet_data <=
              Network::largest_packet);

}  // namespace

RdmaUse rdma_use_from_environment() {
  const char* const setting = std::getenv("BERTH_RDMA");
  const std::string value = setting != nullptr ? setting : "";
  if (value.empty()) return RdmaUse::with_random_keys;
  if (value != "0" && value != "1")
    throw std::runtime_error("BERTH_RDMA is \"" + value + "\", and must be 0 or 1");
  return value == "1" ? RdmaUse::always : RdmaUse::never;
}

Engine::Engine(Network& network, int processes, RdmaUse rdma_use, RankRecord& record,
               std::function<void(const NetworkFailure&)> on_failure)
    : network_(network),
      rdma_use_(rdma_use),
      record_(record),
      on_failure_(std::move(on_failure)),
      handlers_{[this](const Packet& packet) { dispatch(packet); },
                [this](void* owner) { complete(*static_cast<Completion*>(owner)); }},
      knows_address_(processes) {
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  progress_thread_ = std::thread([this] { serve(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Engine::stop_thread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_thread_.notify_one();
  if (progress_thread_.joinable()) progress_thread_.join();
}

void Engine::prepare_to_close() {
  stop_thread();
  is_closing_ = true;
}

// This thread sleeps and never yields. After a yield, a thread that computes would keep the CPU for a whole
// time slice.
void Engine::serve() {
  Backoff backoff;
  for (int empty_polls = 0; !stopping_;) {
    // While the program's own thread polls, this one would only compete with it for the CPU and the lock.
    if (polled_by_program_.exchange(false, std::memory_order_relaxed) ||
        empty_polls == polls_between_sleeps) {
      backoff.sleep();
      await_open_port();
      empty_polls = 0;
    } else if (poll_network()) {
      backoff.reset();
      empty_polls = 0;
    } else {
      ++empty_polls;
    }
  }
}

void Engine::await_open_port() {
  // If the program's thread holds the mutex, a port is in use, and this thread must not get in its way.
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) wake_thread_.wait(lock, [this] { return !receivers_.empty() || stopping_; });
}

bool Engine::poll() {
  polled_by_program_.store(true, std::memory_order_relaxed);
  return poll_network();
}

bool Engine::poll_network() {
  return locked([this] {
    const bool any = network_.poll(handlers_);
    return attempts_.remove_if([](const Attempt& attempt) { return attempt.succeeds(); }) > 0 || any;
  });
}

std::pair<Traffic, Traffic> Engine::traffic() {
  return locked([this] { return std::pair(network_.sent(), network_.received()); });
}

Port Engine::open(Receiver& receiver, std::optional<Port> port) {
  wake_thread_.notify_one();
  return receivers_.emplace(port ? *port : ++last_port_, &receiver).first->first;
}

void Engine::close(Port port) {
  receivers_.erase(port);
  attempts_.remove_if([port](const Attempt& attempt) { return attempt.port == port; });
}

// The peer's progress thread must be able to reply, and it cannot ask the launcher for an address, since the
// program's thread may be using that connection.
void Engine::introduce(ProcessId to) {
  const std::string address = network_.address();
  send(to, PacketKind::introduction, {}, {}, std::as_bytes(std::span(address)));
}

void Engine::send(ProcessId to, PacketKind kind, Header header, Runs runs, std::span<const std::byte> data) {
  send(to, kind, header, runs, data.size(), [&](std::byte* payload) { std::ranges::copy(data, payload); });
}

void Engine::dispatch(const Packet& packet) {
  record_.count_remote_received();
  Received received{packet.sender, static_cast<PacketKind>(packet.kind)};
  std::memcpy(&received.header, packet.payload, sizeof(Header));
  // The runs are copied out, because a payload is not aligned.
  received.runs.resize(received.header.runs);
  const std::size_t runs_size = runs_of(received.runs).size_bytes();
  std::memcpy(received.runs.data(), packet.payload + sizeof(Header), runs_size);
  received.data = std::span(packet.payload, packet.length).subspan(sizeof(Header) + runs_size);
  if (received.kind == PacketKind::introduction) {
    knows_address_[packet.sender] = true;
    network_.add_peer(packet.sender,
                      {reinterpret_cast<const char*>(received.data.data()), received.data.size()});
  } else if (const auto receiver = receivers_.find(received.header.to); receiver != receivers_.end()) {
    receiver->second->handle(received);
  }
}

// The launcher counts the transfer as a packet in flight, so it does not take a wait for it for a deadlock.
void* Engine::when_complete(Port port, std::function<void()> then) {
  record_.count_remote_sent();
  completions_.push_front({port, std::move(then)});
  completions_.front().place = completions_.begin();
  return &completions_.front();
}

void Engine::complete(const Completion& completion) {
  record_.count_remote_received();
  if (receivers_.contains(completion.port)) completion.then();
  completions_.erase(completion.place);
}

void Engine::keep_trying(Port port, std::function<bool()> attempt) {
  attempts_.push_back({port, std::move(attempt)});
}

}  // namespace berth::runtime::remote
