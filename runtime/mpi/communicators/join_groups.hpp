#pragma once

#include <functional>
#include <vector>

#include "runtime/mpi/core/comm.hpp"

namespace berth::runtime::mpi {

// Sends bytes to the other group's leader, and returns the bytes that it has sent.
using LeaderExchange = std::function<std::vector<std::byte>(const Data& outgoing)>;

// Makes an intercommunicator from two groups whose leaders can talk to each other. It is collective over
// both. The groups may hold processes of any jobs, which all become connected. If `exchange` throws on a
// leader, the call throws on all of its group.
Comm join_groups(Comm& local, int leader, const LeaderExchange& exchange);

}  // namespace berth::runtime::mpi
