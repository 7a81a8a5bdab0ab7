#pragma once

#include <string>

#include "runtime/mpi/messages/transfer.hpp"

// Words for what a blocked process waits for. Ranks are those of MPI_COMM_WORLD.
namespace berth::mpi {

// The MPI function that the program is in.
inline const char* current_call = "";

// "a message from rank 1 with tag 7"
std::string describe_message(const Envelope& envelope);
// The same, or "rank 1 to receive a message with tag 7".
std::string describe_wait(const Transfer& transfer);

}  // namespace berth::mpi
