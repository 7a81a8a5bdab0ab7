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
  if (!process.join_network()) return nullptr;
  return std::make_unique<NetworkChannel>(process.network_for(NetworkUser::messages), process,
                                          std::move(handlers));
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
      is_oversubscribed_(std::ssize(segment_->members()) > segment_->header().cpus),
      is_remote_(static_cast<std::size_t>(process.pmi.size()), true),
      endpoint_(*segment_, process.pmi.rank()),
      direct_copy_(*segment_, process.pmi.rank(), process.launcher.ancestor),
      regions_(*segment_, endpoint_.wakeup(), process.pmi.rank()) {
  for (const ProcessId member : segment_->members()) is_remote_[static_cast<std::size_t>(member)] = false;
  shm::Mailbox& mailbox = segment_->mailbox(self());
  mailbox.locality = shm::own_locality();
  mailbox.has_locality.store(true, std::memory_order_release);
  endpoint_.wakeup().notify_watchers(mailbox);
}

[[gnu::noinline]] bool Transports::try_send_data(ProcessId to, PacketKind kind, MatchHeader header,
                                                 const Data& data, std::size_t start, std::size_t length) {
  // An eager send to another machine lasts until its packet has left, so its own buffer can serve.
  constexpr std::size_t least_worth_not_copying = 2048;
  if (is_remote(to) && !is_in_other_job(to) && kind == PacketKind::eager && data.type->dense &&
      length >= least_worth_not_copying && network_->network().can_send_in_place())
    return network_->try_send_in_place(to, header, {data.dense_at(start), length});
  if (is_remote(to) || length <= shm::Endpoint::largest_short_packet)
    return try_send(to, kind, header, length, [&](std::byte* payload) { data.pack(start, payload, length); });
  shm::LongPacket packet{static_cast<std::uint8_t>(kind), header, length,
                         [&data, start](std::byte* payload, std::size_t offset, std::size_t bytes) {
                           data.pack(start + offset, payload, bytes);
                         }};
  // If ranks share CPUs, the receiver is unlikely to be running. It could not start early, and may be on any
  // core when it reads.
  if (!is_oversubscribed_ && data.type->dense) packet.contiguous = data.dense_at(start);
  if (!is_oversubscribed_ && kind == PacketKind::eager) {
    packet.kind = static_cast<std::uint8_t>(PacketKind::long_eager);
    packet.partial_kind = static_cast<std::uint8_t>(PacketKind::partial_eager);
  }
  const bool sent = endpoint_.try_send_long(to, packet);
  if (sent) record_.count_sent();
  return sent;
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

std::optional<NetworkUse> Transports::network_use() const {
  if (!network_) return std::nullopt;
  const Network& messages = network_->network();
  remote::Engine* const engine = process_.running_remote_access();
  const auto [sent, received] = engine != nullptr ? engine->traffic() : std::pair<Traffic, Traffic>();
  return NetworkUse{messages.device(), messages.sent() + sent, messages.received() + received};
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
