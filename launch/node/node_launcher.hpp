#pragma once

#include "base/fd.hpp"

namespace berth::launch {

// `berth agent launch`: starts one node's ranks as mpirun orders on `control`, and reports on them until
// mpirun closes it. No process that it started outlives the call.
void run_launcher(Fd control);

}  // namespace berth::launch
