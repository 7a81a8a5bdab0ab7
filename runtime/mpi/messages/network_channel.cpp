#include <chrono>
#include <cstdio>
#include <thread>

#include "runtime/mpi/core/world.hpp"
#include "runtime/mpi/messages/protocol.hpp"

// The Messenger's steps for a peer on another machine. There, a dense message that is long moves like this:
// the receiver hands its buffer to the network and sends a clearance, and the sender hands over its own.
namespace berth::mpi {
namespace {

// For each clearance. So a long transfer shows progress, and fits PSM's 32-bit lengths.
constexpr std::size_t longest_stretch = std::size_t{16} << 20;

std::span<std::byte> stretch_of(const Data& data, std::size_t start, std::size_t end) {
  return {data.dense_at(start), std::min(end - start, longest_stretch)};
}

}  // namespace

// Transfers that the network holds cannot be taken back, so the call cannot return an error.
void Messenger::lose_network(const WireFailure& failure) {
  // If a peer has died, the launcher names it and ends this process meanwhile.
  std::this_thread::sleep_for(std::chrono::seconds(2));
  std::fprintf(stderr, "berth: rank %d: %s: %s.\n", world().self(), current_call, failure.what());
  abort_job(MPI_ERR_OTHER);
}

[[gnu::noinline]] bool Messenger::poll_network() {
  return on_network([this] { return network_->poll(network_handlers_); });
}

void Messenger::send_clearance(Transfer& receive) {
  const std::size_t size = receive.bytes_to_move();
  const auto stretch = stretch_of(receive.data, receive.moved, size);
  const std::uint64_t tag =
      on_network([&] { return network_->receive_direct(receive.envelope.peer, stretch, &receive); });
  send_control(receive.envelope.peer, clearance, {}, {receive.ticket, size, receive.moved, nullptr, tag});
  receive.moved += stretch.size();
  receive.step = Transfer::Step::landing;
}

void Messenger::handle_clearance(Transfer& send, const Control& control) {
  // It is in the outbox if a withdrawal came too late.
  send.unlink();
  send.step = Transfer::Step::leaving;
  const auto stretch = stretch_of(send.data, control.start, control.size);
  const bool last = control.start + stretch.size() == control.size;
  record_.count_sent();
  network_->send_direct(send.envelope.peer, control.tag, stretch, last ? &send : nullptr);
}

void Messenger::handle_completion(Transfer& transfer) {
  if (transfer.step == Transfer::Step::landing) {
    record_.count_received();
    if (transfer.moved < transfer.bytes_to_move()) return send_clearance(transfer);
  }
  transfer.step = Transfer::Step::done;
}

}  // namespace berth::mpi
