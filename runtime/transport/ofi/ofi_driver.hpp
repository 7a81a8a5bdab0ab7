#pragma once

#include <memory>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::ofi {

// Loads libfabric. Over TCP it prefers the interface that has the address of `node`.
std::unique_ptr<Driver> open_driver(const std::string& node, int processes);

}  // namespace berth::runtime::ofi
