#pragma once

#include <functional>
#include <string>

#include "runtime/mpi/core/comm.hpp"
#include "runtime/transport/tcp/frame_stream.hpp"

// processes/ connects jobs to each other. MPI_Comm_accept and MPI_Comm_connect take this path:
//  1. The connecting group's root calls the port, which is a TCP port of the accepting group's root.
//  2. Over that connection, the roots exchange the names and contacts of their groups
//     (communicators/join_groups.hpp), and then close it.
//  3. From then on, any two processes talk through a SocketChannel (messages/socket_channel.hpp).
// MPI_Comm_join starts at step 2, with the program's own connection. MPI_Comm_spawn (spawn.hpp) runs mpirun,
// and accepts the new job, which connects in MPI_Init.
namespace berth::runtime::mpi {

// The name reads HOST:PORT:SECRET. Whoever knows it can connect.
std::string port_name_of(const tcp::GuardedListener& port);

// Waits for the next caller. `check()` is called meanwhile, and may throw to end the wait.
tcp::FrameStream await_caller(tcp::GuardedListener& port, const std::function<void()>& check);
tcp::FrameStream call_port(std::string_view name);

// This is collective. The root calls `open()` to get its connection to the other group's root, and `check()`
// whenever it waits for that. If either throws, the call throws on all ranks.
MPI_Comm connect_groups(
    Comm& comm, int root, const std::function<tcp::FrameStream()>& open,
    const std::function<void()>& check = [] {});

// A job that has left does not answer the end of a rendezvous, so this precedes a disconnection.
void await_sends_to_other_jobs();

}  // namespace berth::runtime::mpi
