#pragma once

#include "launch/rank_map.hpp"

// launch/ starts an MPI job's ranks and watches them until they end. The files in this folder are mpirun's
// side. node/ is the node launcher, which runs once on each node, and protocol/ is what the two say.
//
// One run of mpirun takes this path:
//  1. cli/mpirun/ reads the options, and rank_map.hpp assigns each rank to a node.
//  2. linkage.hpp finds out which MPI the program needs. If that is another MPI, foreign_mpi.hpp hands the
//     job to its launcher, and the path ends there.
//  3. launcher_connections.hpp starts the node launchers through a Starter: directly on this machine, and
//     through TM, srun or ssh (ssh_tree.hpp) on others. Remote ones connect back to the Listener.
//  4. When every node has its contexts (context_handshake.hpp), the node launchers start the ranks.
//  5. The ranks exchange addresses (pmi_barrier.hpp). Their output goes to the Console, and the
//     DeadlockDetector samples their progress.
//  6. The ExitPolicy decides when the job is over. After a crash or a deadlock, the StackCollector shows
//     the ranks' stacks. The node launchers then kill what is left, and exit.
//
// These always hold:
//  - No rank starts until all nodes are ready.
//  - No process outlives the job, even if mpirun or a node launcher is killed.
//  - mpirun's event loop never blocks, so neither a hung node nor a stalled reader keeps it from
//    ending the job.
//
// Only PMI-1 is served, and of that neither spawning nor name publishing.
namespace berth::launch {

// Runs the job, and returns the exit status of its first failure, or 0.
int supervise(const RankMap& rank_map, const MpirunOptions& options);

}  // namespace berth::launch
