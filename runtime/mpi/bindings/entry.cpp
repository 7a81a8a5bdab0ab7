#include "runtime/mpi/bindings/entry.hpp"

#include "runtime/mpi/messages/library_lock.hpp"

namespace berth::mpi {

[[gnu::noinline]] bool Entry::enter_slowly(When when) {
  if (gate == Gate::by_turns) {
    library_lock.lock();
    return true;
  }
  if (when == while_running) fail(MPI_ERR_OTHER, "it was called before MPI_Init or after MPI_Finalize");
  return false;
}

[[gnu::noinline]] void Entry::leave() {
  if (running_world != nullptr) world().messenger.alert_waiters();
  library_lock.unlock();
}

}  // namespace berth::mpi
