#pragma once

#include "base/fd.hpp"

// launch/node/ is the node launcher, `berth agent launch`. It is the parent of one node's ranks, as orted is
// in Open MPI and hydra_pmi_proxy in MPICH. launch/protocol/messages.hpp lists what it and mpirun say.
//
// One run takes this path:
//  1. On another machine than mpirun's, connect_back.hpp first connects to mpirun and sends
//     the node's secret.
//  2. The launcher takes mpirun's environment and directory, and builds the commands (rank_command.hpp).
//  3. It takes its part of the job's contexts (nodeagent/job_step.hpp), and answers Ready.
//  4. When mpirun says so, it binds (binder.hpp) and starts each rank, with this node's grant
//     in its environment.
//  5. It answers PMI requests (pmi_server.hpp), forwards output (output_relay.hpp), samples the ranks'
//     progress (rank_records.hpp), and reports each exit. On request it reads the ranks' stacks
//     (stacks/stack_reader.hpp).
//  6. On Shutdown, or when the connection closes, it kills what is left and removes leftover shared memory.
//
// These always hold:
//  - The launcher only reports how a rank ended. mpirun decides whether that ends the job.
//  - What a rank wrote reaches mpirun before the report of its exit.
//  - The launcher adopts orphans, so even a process that a rank has left behind is killed at the end.
namespace berth::launch {

// `berth agent launch`: starts the ranks that mpirun requests on `control`, serves their PMI requests, and
// reports on them until mpirun closes the connection. No process that it started outlives the call.
void run_node_launcher(Fd control);

}  // namespace berth::launch
