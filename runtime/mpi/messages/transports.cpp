#include "runtime/mpi/messages/transports.hpp"

#include <utility>

namespace berth::runtime::mpi {
namespace {

std::unique_ptr<NetworkChannel> open_network_channel(Process& process, Network::Handlers handlers) {
  Network* const network = process.open_network(ProgrammingModel::mpi);
  if (network == nullptr) return nullptr;
  return std::make_unique<NetworkChannel>(*network, process, std::move(handlers));
}

}  // namespace

Transports::Transports(Process& process, Network::Handlers network_handlers)
    : record_(process.record_mapping.record()),
      segment_(process.open_segment(ProgrammingModel::mpi)),
      network_(open_network_channel(process, std::move(network_handlers))),
      is_remote_(static_cast<std::size_t>(process.pmi.size()), true),
      endpoint_(*segment_, process.pmi.rank()),
      direct_copy_(*segment_, process.pmi.rank(), process.launcher.ancestor),
      regions_(*segment_, endpoint_.wakeup(), process.pmi.rank()) {
  for (const ProcessId member : segment_->members()) is_remote_[static_cast<std::size_t>(member)] = false;
}

}  // namespace berth::runtime::mpi
