#include "runtime/mpi/messages/network_channel.hpp"

#include <cstring>
#include <utility>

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
      process_(process),
      record_(process.record_mapping.record()),
      peers_(process.pmi.size()),
      credit_window_(credit_window(process.machines.leader_of.size() - process.machines.here.size())),
      deliver_(std::move(handlers.received)),
      handlers_{[this](const Packet& packet) { handle(packet); }, std::move(handlers.completed)} {}

bool NetworkChannel::try_use_credit(ProcessId to, std::size_t length) {
  if (!network_.has_room(to) || peer(to).credit_used >= credit_window_) return false;
  peer(to).credit_used += credit_for(length);
  return true;
}

bool NetworkChannel::try_send_in_place(ProcessId to, MatchHeader header, std::span<const std::byte> payload) {
  if (!try_use_credit(to, payload.size())) return false;
  or_abort(
      [&] { network_.send_in_place(to, static_cast<std::uint8_t>(PacketKind::eager), header, payload); });
  record_.count_sent();
  return true;
}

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

}  // namespace berth::runtime::mpi
