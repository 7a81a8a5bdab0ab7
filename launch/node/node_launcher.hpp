#pragma once

#include "base/fd.hpp"

namespace berth::launch {

// `berth agent launch`: starts the ranks that mpirun requests on `control`, serves their PMI requests, and
// reports on them until mpirun closes the connection. No process that it started outlives the call.
void run_node_launcher(Fd control);

}  // namespace berth::launch
