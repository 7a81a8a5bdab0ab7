// Takes the place of psm_driver.cpp in a build without PSM. A job on InfiniPath nodes then uses libfabric.
#include <stdexcept>

#include "runtime/transport/psm/psm_driver.hpp"

namespace berth::runtime::psm {

bool has_device() { return false; }

std::unique_ptr<Driver> open_driver(const PsmJobKey& /*key*/, int /*processes*/) {
  throw std::runtime_error("this berth was built without PSM. Install PSM's headers, and build it again");
}

}  // namespace berth::runtime::psm
