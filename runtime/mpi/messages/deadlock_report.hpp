#pragma once

#include <string>

#include "runtime/mpi/messages/protocol.hpp"

// Says in words what a blocked process is waiting for. mpirun prints that if it finds the job deadlocked. The
// ranks in these texts are those of MPI_COMM_WORLD.
namespace berth::runtime::mpi {

// Returns, for instance, "a message from rank 1 with tag 7".
std::string describe_message(const Envelope& envelope);
// Returns the same for a receive, and for a send "rank 1 to receive a message with tag 7".
std::string describe_wait(const Transfer& transfer);

// Writes to the rank record that this process is blocked, and adds what might explain why.
void report_blocked(Protocol& protocol, const std::string& awaited);

}  // namespace berth::runtime::mpi
