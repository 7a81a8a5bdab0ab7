#include "runtime/mpi/messages/transports.hpp"

#include <utility>

namespace berth::runtime::mpi {
namespace {

constexpr std::size_t maximum_of(Threshold which) {
  return threshold_definitions[static_cast<std::size_t>(which)].maximum;
}
static_assert(maximum_of(Threshold::eager_limit) == shm::Endpoint::largest_packet);
static_assert(maximum_of(Threshold::network_eager_limit) == Network::largest_packet);

std::unique_ptr<NetworkChannel> open_network_channel(Process& process, Network::Handlers handlers) {
  Network* const network = process.open_network(ProgrammingModel::mpi);
  if (network == nullptr) return nullptr;
  return std::make_unique<NetworkChannel>(*network, process, std::move(handlers));
}

}  // namespace

Transports::Transports(Process& process, Network::Handlers remote_handlers, std::function<void()> peer_added)
    : process_(process),
      remote_handlers_(std::move(remote_handlers)),
      peer_added_(std::move(peer_added)),
      record_(process.record_mapping.record()),
      segment_(process.open_segment(ProgrammingModel::mpi)),
      network_(open_network_channel(process, remote_handlers_)),
      has_remote_(network_ != nullptr),
      is_remote_(static_cast<std::size_t>(process.pmi.size()), true),
      endpoint_(*segment_, process.pmi.rank()),
      direct_copy_(*segment_, process.pmi.rank(), process.launcher.ancestor),
      regions_(*segment_, endpoint_.wakeup(), process.pmi.rank()) {
  for (const ProcessId member : segment_->members()) is_remote_[static_cast<std::size_t>(member)] = false;
}

SocketChannel& Transports::open_sockets() {
  if (!sockets_) {
    sockets_ = std::make_unique<SocketChannel>(process_, remote_handlers_, [this] {
      is_remote_.push_back(true);
      peer_added_();
    });
    has_remote_ = true;
  }
  return *sockets_;
}

bool Transports::set_owner_of_last_packet(ProcessId to, void* owner) {
  if (!is_remote(to)) return false;
  if (is_in_other_job(to)) return sockets_->set_owner_of_last_packet(to, owner);
  network_->set_owner_of_last_packet(owner);
  return true;
}

bool Transports::poll_remote() {
  const bool any = network_ && network_->poll();
  return (sockets_ && sockets_->poll()) || any;
}

bool Transports::is_busy() const {
  return (network_ && network_->network().busy()) || (sockets_ && sockets_->is_busy());
}

[[gnu::noinline]] void Transports::throttle(ProcessId sender, bool throttled) {
  if (!is_remote(sender)) return endpoint_.throttle(sender, throttled);
  is_in_other_job(sender) ? sockets_->throttle(sender, throttled) : network_->throttle(sender, throttled);
}

bool Transports::is_throttled_by(ProcessId receiver) {
  if (!is_remote(receiver)) return endpoint_.is_throttled_by(receiver);
  return is_in_other_job(receiver) ? sockets_->is_throttled_by(receiver)
                                   : network_->is_throttled_by(receiver);
}

}  // namespace berth::runtime::mpi
