#pragma once

#include <memory>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::psm {

// Whether this machine has an InfiniPath adapter. It loads nothing.
bool has_device();

// Loads libpsm_infinipath, which takes its unit and its limit on contexts from the environment.
std::unique_ptr<Driver> open_driver(const PsmJobKey& key, int processes);

}  // namespace berth::runtime::psm
