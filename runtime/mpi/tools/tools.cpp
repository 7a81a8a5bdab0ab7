#include "runtime/mpi/tools/tools.hpp"

#include <algorithm>

#include "runtime/mpi/api.hpp"

namespace berth::runtime::mpi {
namespace {

int tool_users = 0;
// This is a plain pointer, because a program may call MPI_T_finalize from an exit handler.
tools::ToolState* tool_state = nullptr;

}  // namespace

tools::ToolState& tools::state() {
  return found(tool_state, MPI_T_ERR_NOT_INITIALIZED, "MPI_T_init_thread has not been called");
}

std::size_t tools::checked_index(int index, std::size_t count) {
  state();
  if (static_cast<std::size_t>(index) >= count)
    reject(MPI_T_ERR_INVALID_INDEX, "the index", index, "which is too high");
  return static_cast<std::size_t>(index);
}

// The calls are safe for threads whenever the library takes its lock.
void api::t_init_thread(int wanted, int& provided) {
  try {
    read_thresholds_from_environment();
  } catch (const std::runtime_error& failure) {
    throw Failure(MPI_T_ERR_CANNOT_INIT, failure.what());
  }
  if (tool_users++ == 0) tool_state = new tools::ToolState;
  const bool takes_lock = running_world == nullptr || world().progress.has_threads();
  provided = std::clamp(wanted, MPI_THREAD_SINGLE, takes_lock ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED);
}

void api::t_finalize() {
  tools::state();
  if (--tool_users == 0) delete std::exchange(tool_state, nullptr);
}

}  // namespace berth::runtime::mpi
