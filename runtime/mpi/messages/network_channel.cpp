#include "runtime/mpi/messages/network_channel.hpp"

#include <chrono>
#include <cstdio>
#include <cstring>
#include <thread>
#include <utility>

#include "runtime/mpi/common/failure.hpp"

namespace berth::runtime::mpi {
namespace {

// The payload of a credit packet.
struct Credit {
  std::uint32_t bytes;
  // A bool would leave undefined padding in the packet.
  std::uint32_t throttled;
};

}  // namespace

NetworkChannel::NetworkChannel(Network& network, const Process& process, Network::Handlers handlers)
    : network_(network),
      pmi_(process.pmi),
      record_(process.record_mapping.record()),
      peers_(static_cast<std::size_t>(pmi_.size())),
      credit_window_(credit_window(peers_.size() - process.machines.here.size())),
      deliver_(std::move(handlers.received)),
      handlers_{[this](const Packet& packet) { handle(packet); }, std::move(handlers.completed)} {}

std::uint64_t NetworkChannel::receive_direct(ProcessId from, std::span<std::byte> bytes, void* owner) {
  return or_abort([&] { return network_.receive_direct(from, bytes, owner); });
}

void NetworkChannel::send_direct(ProcessId to, std::uint64_t tag, std::span<std::byte> bytes, void* owner) {
  record_.count_sent();
  or_abort([&] { network_.send_direct(to, tag, bytes, owner); });
}

[[gnu::noinline]] bool NetworkChannel::poll() {
  return or_abort([this] { return network_.poll(handlers_); });
}

void NetworkChannel::throttle(ProcessId sender, bool throttled) {
  peer(sender).is_throttled = throttled;
  send_credit(sender);
}

void NetworkChannel::handle(const Packet& packet) {
  record_.count_received();
  Peer& from = peer(packet.sender);
  if (kind_of(packet) == PacketKind::credit) {
    Credit returned{};
    std::memcpy(&returned, packet.payload, sizeof returned);
    from.credit_used -= returned.bytes;
    from.throttles_this_process = returned.throttled != 0;
    return;
  }
  deliver_(packet);
  if (!needs_credit(kind_of(packet))) return;
  from.credit_owed += credit_for(packet.length);
  if (from.credit_owed >= credit_window_ / 2) send_credit(packet.sender);
}

void NetworkChannel::send_credit(ProcessId sender) {
  const Credit returned{static_cast<std::uint32_t>(std::exchange(peer(sender).credit_owed, 0)),
                        peer(sender).is_throttled ? 1U : 0U};
  try_send(sender, PacketKind::credit, {}, sizeof returned,
           [&](std::byte* payload) { std::memcpy(payload, &returned, sizeof returned); });
}

// The MPI call cannot return an error instead, because the buffers that the network holds cannot be taken
// back.
void NetworkChannel::abort_for(const NetworkFailure& failure) const {
  // The cause is usually that a peer has died. Then the launcher names it and kills this process meanwhile.
  std::this_thread::sleep_for(std::chrono::seconds(2));
  std::fprintf(stderr, "berth: rank %d: %s: %s.\n", pmi_.rank(), current_call, failure.what());
  pmi_.abort(MPI_ERR_OTHER);
}

}  // namespace berth::runtime::mpi
