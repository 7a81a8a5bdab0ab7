#pragma once

#include <memory>

#include "runtime/transport/network/driver.hpp"

namespace berth::ofi {

// Loads libfabric. Over TCP it prefers the interface that has the address of `node`.
std::unique_ptr<Wire> open_wire(const std::string& node, int processes);

}  // namespace berth::ofi
