#include "runtime/mpi/core/call_guard.hpp"

#include "runtime/mpi/core/world.hpp"
#include "runtime/mpi/messages/library_lock.hpp"

namespace berth::runtime::mpi {

[[gnu::noinline]] CallGuard::Overhead CallGuard::enter(When when) {
  const bool is_running = library_state != LibraryState::not_running;
  if (!is_running && when == while_running)
    fail(MPI_ERR_OTHER, "it was called before MPI_Init or after MPI_Finalize");
  Overhead overhead{.is_locked = !is_running || world().progress.has_threads(),
                    .is_timed = when == while_running && world().call_times};
  if (overhead.is_timed) overhead.start = std::chrono::steady_clock::now();
  if (overhead.is_locked) library_lock.lock();
  return overhead;
}

[[gnu::noinline]] void CallGuard::leave(const char* call, Overhead overhead) {
  if (running_world != nullptr) {
    if (overhead.is_timed) world().call_times->add(call, std::chrono::steady_clock::now() - overhead.start);
    if (world().progress.has_threads()) world().progress.notify_waiting_threads();
  }
  if (overhead.is_locked) library_lock.unlock();
}

}  // namespace berth::runtime::mpi
