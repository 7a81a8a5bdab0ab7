#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/core/call_guard.hpp"

namespace berth::runtime::mpi {
namespace {

bool finalized_already = false;

}  // namespace

void api::init(int* /*argc*/, char*** /*argv*/) {
  if (running_world != nullptr || finalized_already) fail(MPI_ERR_OTHER, "MPI can be initialized only once");
  running_world = new World;
  library_state = LibraryState::running;
}

void api::init_thread(int* argc, char*** argv, int wanted, int& provided) {
  init(argc, argv);
  provided = world().thread_level = std::clamp(wanted, MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE);
  if (provided != MPI_THREAD_MULTIPLE) return;
  world().progress.allow_threads();
  library_state = LibraryState::running_with_threads;
}

void api::finalize() {
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD}) comm_of(comm).attributes.erase_all(comm);
  // The statistics are taken now, so that they leave out the barrier's messages.
  const std::string statistics = world().protocol.statistics();
  // A rank that is in the barrier still serves the sends that its program did not wait for.
  barrier(comm_of(MPI_COMM_WORLD));
  world().progress.flush();
  Process& process = world().process;
  process.record_mapping.record().set_text(statistics);
  process.drain_network(ProgrammingModel::mpi);
  finalized_already = true;
  library_state = LibraryState::not_running;
  delete std::exchange(running_world, nullptr);
  process.release();
}

void api::initialized(int& flag) { flag = running_world != nullptr || finalized_already ? 1 : 0; }
void api::finalized(int& flag) { flag = finalized_already ? 1 : 0; }
void api::abort(MPI_Comm /*all ranks end*/, int code) { abort_job(code); }

void api::query_thread(int& provided) { provided = world().thread_level; }
void api::is_thread_main(int& flag) { flag = std::this_thread::get_id() == world().main_thread ? 1 : 0; }

double api::wtime() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double api::wtick() {
  timespec resolution{};
  ::clock_getres(CLOCK_MONOTONIC, &resolution);
  return std::chrono::duration<double>(std::chrono::nanoseconds(resolution.tv_nsec)).count();
}

void api::get_processor_name(char* name, int& length) {
  length = copy_text(node_name(), name, MPI_MAX_PROCESSOR_NAME);
}

void api::get_version(int& version, int& subversion) {
  version = MPI_VERSION;
  subversion = MPI_SUBVERSION;
}

void api::get_library_version(char* text, int& length) {
  length = copy_text("berth " BERTH_VERSION, text, MPI_MAX_LIBRARY_VERSION_STRING);
}

void api::alloc_mem(MPI_Aint size, const Info& /*hints*/, void*& memory) {
  if (size < 0) reject(MPI_ERR_ARG, "the size", size, "which is negative");
  memory = std::malloc(static_cast<std::size_t>(std::max(size, 1L)));
  if (memory == nullptr) throw std::bad_alloc();
}

void api::free_mem(void* memory) { std::free(memory); }

// This function exists only for profiling libraries to replace.
void api::pcontrol(int /*level*/) {}

}  // namespace berth::runtime::mpi
