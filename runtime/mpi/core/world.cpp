#include "runtime/mpi/core/world.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace berth::runtime::mpi {

World::World() {
  Members everyone;
  for (ProcessId process = 0; process < pmi.size(); ++process) everyone.push_back({process, 0});
  handles.comms.add(Comm{everyone, self(), 0, MPI_COMM_WORLD}).object.name = "MPI_COMM_WORLD";
  handles.comms.add(Comm{{{self(), contexts_per_comm}}, 0, contexts_per_comm, MPI_COMM_SELF}).object.name =
      "MPI_COMM_SELF";
  handles.groups.add();
  for (MPI_Op op = MPI_MAX; op <= MPI_NO_OP; ++op) handles.ops.add(Op{.predefined = op});
  handles.infos.add(Info{{{"command", program_invocation_name},
                          {"maxprocs", std::to_string(pmi.size())},
                          {"host", node_name()}}});
}

void abort_job(int code) {
  if (running_world != nullptr) world().pmi.abort(code);
  std::fflush(nullptr);
  ::_exit(code);
}

}  // namespace berth::runtime::mpi
