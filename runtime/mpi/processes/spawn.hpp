#pragma once

// MPI_Comm_spawn needs nothing from the launcher. Its root runs berth's mpirun as a child process, which so
// finds the batch job's nodes and grant as any other mpirun in the job would.
namespace berth::runtime::mpi {

// If this job was spawned, this connects it to its parents. It is collective.
void connect_to_parent();

// Waits until the jobs that this process has spawned have ended, since the launcher would kill them with it.
// If one has failed, the process exits with that status.
void await_spawned_jobs();

}  // namespace berth::runtime::mpi
