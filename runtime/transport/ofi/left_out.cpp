// Takes the place of fabric.cpp and ofi_driver.cpp in a build without libfabric.
#include <stdexcept>

#include "runtime/transport/ofi/ofi_driver.hpp"

namespace berth::runtime::ofi {
namespace {

[[noreturn]] std::string refuse_libfabric() {
  throw std::runtime_error(
      "this berth was built without libfabric, which a job on several machines needs. Install libfabric's "
      "headers, and build it again");
}

}  // namespace

Fabric::Fabric(const std::string& /*node*/) : library_(refuse_libfabric()), infos_(nullptr, nullptr) {}

std::string active_adapter() { refuse_libfabric(); }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real driver keeps the fabric.
std::unique_ptr<Driver> open_driver(std::shared_ptr<const Fabric> /*fabric*/, const Offer& /*offer*/,
                                    int /*processes*/) {
  refuse_libfabric();
}

}  // namespace berth::runtime::ofi
