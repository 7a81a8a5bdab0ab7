#pragma once

#include <memory>

#include "runtime/transport/network/driver.hpp"
#include "runtime/transport/ofi/fabric.hpp"

namespace berth::runtime::ofi {

// Opens an endpoint for one of the fabric's offers. Throws if that fails.
std::unique_ptr<Driver> open_driver(std::shared_ptr<const Fabric> fabric, const Offer& offer, int processes);

}  // namespace berth::runtime::ofi
