#include "runtime/mpi/core/world.hpp"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/bindings/entry.hpp"
#include "runtime/mpi/collectives/collectives.hpp"

namespace berth::mpi {
namespace {

bool finalized_already = false;

}  // namespace

World::World()
    : messenger(*segment, network, self(), pmi.size(), job.record_mapping.record(), job.launcher.ancestor),
      crowded(std::ssize(machines.here) > segment->commons().cpus) {
  Members everyone;
  for (ProcessId process = 0; process < pmi.size(); ++process) everyone.push_back({process, 0});
  comms.add(Comm{everyone, self(), 0, MPI_COMM_WORLD}).object.name = "MPI_COMM_WORLD";
  comms.add(Comm{{{self(), contexts_per_comm}}, 0, contexts_per_comm, MPI_COMM_SELF}).object.name =
      "MPI_COMM_SELF";
  groups.add();
  for (MPI_Op op = MPI_MAX; op <= MPI_NO_OP; ++op) ops.add(Op{.predefined = op});
  infos.add(Info{{{"command", program_invocation_name},
                  {"maxprocs", std::to_string(pmi.size())},
                  {"host", node_name()}}});
}

void abort_job(int code) {
  if (running_world != nullptr) world().pmi.abort(code);
  std::fflush(nullptr);
  ::_exit(code);
}

void api::init(int* /*argc*/, char*** /*argv*/) {
  if (running_world != nullptr || finalized_already) fail(MPI_ERR_OTHER, "MPI can be initialized only once");
  running_world = new World;
  gate = Gate::open;
}

void api::init_thread(int* argc, char*** argv, int wanted, int& provided) {
  init(argc, argv);
  provided = world().thread_level = std::clamp(wanted, MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE);
  if (provided != MPI_THREAD_MULTIPLE) return;
  world().messenger.allow_threads();
  gate = Gate::by_turns;
}

void api::finalize() {
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD}) comm_of(comm).attributes.erase_all(comm);
  // The figures are of the program's own messages.
  const std::string figures = world().messenger.figures();
  // A rank that is in the barrier still serves the sends that its program did not wait for.
  synchronize(comm_of(MPI_COMM_WORLD));
  world().messenger.flush();
  Job& job = world().job;
  job.record_mapping.record().set_text(figures);
  job.drain_network(Layer::mpi);
  finalized_already = true;
  gate = Gate::closed;
  delete std::exchange(running_world, nullptr);
  job.leave();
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

// It is there for profiling libraries to replace.
void api::pcontrol(int /*level*/) {}

}  // namespace berth::mpi
