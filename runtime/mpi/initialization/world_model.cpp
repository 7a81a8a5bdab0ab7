#include <algorithm>
#include <thread>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/initialization/lifetime.hpp"

namespace berth::runtime::mpi {
namespace {

struct WorldModel {
  bool is_initialized = false;
  bool is_finalized = false;
  int thread_level = MPI_THREAD_SINGLE;
  std::thread::id main_thread;
};
WorldModel world_model;

}  // namespace

void api::init(int* argc, char*** argv) {
  int provided = 0;
  init_thread(argc, argv, MPI_THREAD_SINGLE, provided);
}

void api::init_thread(int* /*argc*/, char*** /*argv*/, int wanted, int& provided) {
  if (world_model.is_initialized) fail(MPI_ERR_OTHER, "MPI can be initialized only once");
  current_call = "MPI_Init";
  const int highest = acquire_world(WorldUser::world_model, wanted >= MPI_THREAD_MULTIPLE);
  provided = std::clamp(wanted, MPI_THREAD_SINGLE, highest);
  world_model = {true, false, provided, std::this_thread::get_id()};
}

void api::finalize() {
  if (!world_model.is_initialized || world_model.is_finalized)
    fail(MPI_ERR_OTHER, "it was called before MPI_Init or after MPI_Finalize");
  for (const MPI_Comm comm : {MPI_COMM_SELF, MPI_COMM_WORLD}) comm_of(comm).attributes.erase_all(comm);
  world().send_buffer.detach();
  world_model.is_finalized = true;
  release_world();
}

void api::initialized(int& flag) { flag = world_model.is_initialized ? 1 : 0; }
void api::finalized(int& flag) { flag = world_model.is_finalized ? 1 : 0; }
void api::abort(MPI_Comm /*all ranks end*/, int code) { abort_job(code); }

void api::query_thread(int& provided) { provided = world_model.thread_level; }
void api::is_thread_main(int& flag) { flag = std::this_thread::get_id() == world_model.main_thread ? 1 : 0; }

}  // namespace berth::runtime::mpi
