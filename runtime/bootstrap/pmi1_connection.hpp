#pragma once

#include <memory>
#include <optional>

#include "runtime/bootstrap/pmi_connection.hpp"

// The PMI-1 wire protocol, which berth's mpirun, MPICH's mpiexec and srun --mpi=pmi2 serve on a socket that
// the rank inherits.
namespace berth::runtime {

// The descriptor that PMI_FD names, if that is an open socket.
std::optional<int> pmi1_socket();

std::unique_ptr<PmiConnection> connect_by_pmi1();

}  // namespace berth::runtime
