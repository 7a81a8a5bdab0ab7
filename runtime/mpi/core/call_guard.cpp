#include "runtime/mpi/core/call_guard.hpp"

#include "runtime/mpi/core/world.hpp"
#include "runtime/mpi/messages/library_lock.hpp"

namespace berth::runtime::mpi {

[[gnu::noinline]] bool CallGuard::lock_or_refuse(When when) {
  if (library_state == LibraryState::running_with_threads) {
    library_lock.lock();
    return true;
  }
  if (when == while_running) fail(MPI_ERR_OTHER, "it was called before MPI_Init or after MPI_Finalize");
  return false;
}

[[gnu::noinline]] void CallGuard::unlock() {
  if (running_world != nullptr) world().progress.notify_waiting_threads();
  library_lock.unlock();
}

}  // namespace berth::runtime::mpi
