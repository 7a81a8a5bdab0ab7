#pragma once

#include <memory>

#include "runtime/bootstrap/pmi_connection.hpp"

namespace berth::runtime {

// Loads libpmix, and connects to the PMIx server of srun --mpi=pmix, Open MPI's mpirun or a like launcher.
// The library runs a thread of its own until finalize().
std::unique_ptr<PmiConnection> connect_by_pmix();

}  // namespace berth::runtime
