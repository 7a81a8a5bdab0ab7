#include "runtime/mpi/core/world.hpp"

#include <unistd.h>

#include <cstdio>

#include "runtime/mpi/core/lasting_objects.hpp"

namespace berth::runtime::mpi {

World::World() {
  Members everyone;
  for (ProcessId process = 0; process < pmi.size(); ++process) everyone.push_back({process, 0});
  handles.comms.add(Comm{everyone, self(), 0, MPI_COMM_WORLD}).object.name = "MPI_COMM_WORLD";
  handles.comms.add(Comm{{{self(), contexts_per_comm}}, 0, contexts_per_comm, MPI_COMM_SELF}).object.name =
      "MPI_COMM_SELF";
  handles.groups.add();
  for (std::uint32_t op = number_of(MPI_MAX); op <= number_of(MPI_NO_OP); ++op)
    handles.ops.add(Op{.predefined = MPI_Op{op}});
  lasting().infos.find(MPI_INFO_ENV)->set("maxprocs", std::to_string(pmi.size()));
  if (transports().record().wants_statistics != 0) call_times.emplace();
}

void abort_job(int code) {
  if (running_world != nullptr) world().pmi.abort(code);
  std::fflush(nullptr);
  ::_exit(code);
}

}  // namespace berth::runtime::mpi
