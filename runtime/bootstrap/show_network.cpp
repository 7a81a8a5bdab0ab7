// The program berth-show-network, which `berth doctor` and `mpirun --explain` run. It prints the device that
// a job across nodes would try first on this node. It opens nothing, since that could take a context that
// another job has been granted.
//
// If that is TCP although the node has an active adapter, a second line names the adapter.
#include <cstdio>
#include <cstdlib>

#include "runtime/bootstrap/choose_driver.hpp"
#include "runtime/transport/ofi/fabric.hpp"
#include "runtime/transport/ofi/networks.hpp"

namespace berth::runtime {
namespace {

void show_network() {
  if (wants_psm()) return void(std::puts("PSM on /dev/ipath"));
  const ofi::Fabric fabric(node_name());
  const std::vector<ofi::Membership> networks = ofi::memberships_of(fabric.offers());
  if (networks.empty())
    throw std::runtime_error("libfabric has no provider of tagged messages between machines");
  const ofi::Offer offer = ofi::offers_on(networks.front().network, fabric.offers()).front();
  std::printf("libfabric's %s on %s", offer.provider.c_str(), offer.device.c_str());
  if (offer.bits_per_second > 0)
    std::printf(", at %g Gb/s", static_cast<double>(offer.bits_per_second) / 1e9);
  const bool may_use_adapter = !ofi::is_adapter(offer.medium) && std::getenv("FI_PROVIDER") == nullptr;
  std::printf("\n%s", may_use_adapter ? ofi::active_adapter().c_str() : "");
}

}  // namespace
}  // namespace berth::runtime

int main() try {
  berth::runtime::show_network();
  return 0;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "%s\n", fault.what());
  return 1;
}
