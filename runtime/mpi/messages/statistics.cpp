#include "runtime/mpi/messages/statistics.hpp"

#include <algorithm>

namespace berth::runtime::mpi {

[[gnu::noinline]] void Statistics::count_send(ProcessId to, std::size_t size, SendKind kind) {
  (kind == SendKind::eager ? eager_ : rendezvous_).add(size);
  sent_to_[to].add(size);
}

[[gnu::noinline]] void Statistics::count_receive(std::size_t size, ReceiveKind kind) {
  (kind == ReceiveKind::expected ? expected_ : unexpected_).add(size);
}

std::string Statistics::to_text(const std::optional<NetworkUse>& network) const {
  std::string text;
  const auto add = [&](const std::string& name, auto value) {
    text += name + "=" + std::to_string(value) + " ";
  };
  const auto add_pair = [&](const std::string& name, const Traffic& traffic) {
    add(name + "_count", traffic.messages);
    add(name + "_bytes", traffic.bytes);
  };
  add_pair("eager", eager_);
  add_pair("rendezvous", rendezvous_);
  add_pair("expected", expected_);
  add_pair("unexpected", unexpected_);
  add_pair("network_sent", network ? network->sent : Traffic{});
  add_pair("network_received", network ? network->received : Traffic{});
  add("peers", sent_to_.size());
  const auto busiest = std::ranges::max_element(
      sent_to_, {}, [](const auto& peer) { return std::pair(peer.second.bytes, peer.second.messages); });
  add("busiest_peer", sent_to_.empty() ? 0 : busiest->first);
  add_pair("busiest", sent_to_.empty() ? Traffic{} : busiest->second);
  if (network) text += "provider=" + network->device.provider + " device=" + network->device.name + " ";
  return text;
}

}  // namespace berth::runtime::mpi
