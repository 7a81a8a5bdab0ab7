#pragma once

#include <sys/types.h>

#include <cstddef>

#include "runtime/bootstrap/pmi_client.hpp"
#include "runtime/support/descriptor.hpp"

namespace berth::runtime {

// What a launcher gives a rank beyond PMI. Only berth's own gives the descriptors, in
// launch/node/rank_descriptors.cpp.
struct LauncherSupport {
  // The file of the node's rank records, and the index of this rank's.
  Descriptor records;
  std::size_t record_index = 0;
  // An unused Unix datagram socket in the launcher's network namespace.
  Descriptor socket;
  // The process that the machine's ranks descend from, or zero if it is outside this PID namespace.
  pid_t ancestor = 0;
};

LauncherSupport ask_launcher(const PmiClient& pmi);

}  // namespace berth::runtime
