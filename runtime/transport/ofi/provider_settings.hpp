#pragma once

#include <cstddef>

#include "runtime/transport/network/driver.hpp"

namespace berth::runtime::ofi {

// Tells libfabric's providers about the job, through the variables that they read when libfabric is loaded.
// A value that the user has set stays.
void set_provider_variables(const PsmJobKey& key, int processes, std::size_t processes_here);

}  // namespace berth::runtime::ofi
