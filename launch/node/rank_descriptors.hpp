#pragma once

#include <sys/types.h>

#include <string_view>

#include "base/fd.hpp"

// What the launcher gives berth's library beyond PMI, so that a rank works behind a wrapper or in a
// container. runtime/bootstrap/launcher_support.cpp is the other end.
namespace berth::launch {

// Sends a PMI reply with two descriptors attached: the file of rank records, and a new Unix socket. A socket
// stays in the network namespace where it was made, so with it a rank can reach the machine's other ranks
// even if each has a network namespace of its own.
void send_rank_descriptors(int pmi_socket, std::string_view reply, const Fd& records);

// The process that all of the job's ranks on this machine descend from. That is mpirun if it started this
// launcher directly, since it starts one for each virtual node. Otherwise it is this launcher.
pid_t ancestor_of_ranks(const Fd& mpirun_connection);

}  // namespace berth::launch
