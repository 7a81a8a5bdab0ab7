#include "runtime/mpi/initialization/lifetime.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/core/call_guard.hpp"
#include "runtime/mpi/processes/names.hpp"
#include "runtime/mpi/processes/ports.hpp"
#include "runtime/mpi/processes/spawn.hpp"

namespace berth::runtime::mpi {
namespace {

struct Lifetime {
  int users = 0;
  bool has_had_session = false;
  bool has_ended = false;
  bool is_exiting = false;
  // A child that the program forks runs the exit handler too.
  pid_t owner = 0;
};
Lifetime lifetime;

std::string final_statistics() {
  std::string text = world().protocol.statistics();
  if (world().call_times)
    text += world().call_times->to_text(sizeof(RankRecord::text_bytes) - 1 - text.size());
  return text;
}

void end_world() {
  // The statistics are taken now, so that they leave out the barrier's messages.
  const std::string statistics = final_statistics();
  unpublish_all_names();
  // A rank that is in the barrier still serves the sends that its program did not wait for.
  barrier(comm_of(MPI_COMM_WORLD));
  if (SocketChannel* const sockets = world().transports().sockets()) {
    await_sends_to_other_jobs();
    sockets->disconnect_from_all();
  }
  world().progress.flush();
  Process& process = world().process;
  process.record_mapping.record().set_text(statistics);
  process.drain_network(ProgrammingModel::mpi);
  lifetime.has_ended = true;
  library_state = LibraryState::not_running;
  delete std::exchange(running_world, nullptr);
  process.release();
}

// The program's own exit handler may finalize MPI after the library's has run, so both of them call this.
void end_if_unused() {
  if (lifetime.users > 0) return;
  if (running_world != nullptr && (lifetime.is_exiting || !lifetime.has_had_session)) end_world();
  if (lifetime.is_exiting) await_spawned_jobs();
}

// A process that fails must not wait for the others, which the launcher is to end.
void handle_exit(int status, void* /*argument*/) {
  if (status != 0 || ::getpid() != lifetime.owner) return;
  lifetime.is_exiting = true;
  if (lifetime.users > 0) return;
  const CallGuard guard("MPI_Session_finalize", CallGuard::anytime);
  end_if_unused();
}

}  // namespace

int acquire_world(WorldUser user, bool wants_threads) {
  if (lifetime.has_ended)
    fail(MPI_ERR_OTHER,
         "the process has left its job in MPI_Finalize, so its first session must start before that");
  if (running_world == nullptr) {
    read_thresholds_from_environment();
    running_world = new World;
    lifetime.owner = ::getpid();
    ::on_exit(handle_exit, nullptr);
    if (wants_threads) world().progress.allow_threads();
    library_state =
        wants_threads || world().call_times ? LibraryState::running_with_overhead : LibraryState::running;
    connect_to_parent();
  }
  ++lifetime.users;
  lifetime.has_had_session = lifetime.has_had_session || user == WorldUser::session;
  return world().progress.has_threads() ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
}

void release_world() {
  --lifetime.users;
  end_if_unused();
}

}  // namespace berth::runtime::mpi
