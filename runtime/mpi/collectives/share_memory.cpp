#include "runtime/mpi/collectives/share_memory.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "runtime/mpi/collectives/collectives.hpp"

namespace berth::runtime::mpi {

std::unique_ptr<shm::SharedMemory> share_memory(std::size_t size, Comm& comm) {
  shm::MemoryExchange& exchange = world().process.memory_exchange;
  std::unique_ptr<shm::SharedMemory> memory;
  std::string cause = "another rank could not map the shared memory";
  const auto attempt = [&](auto work) {
    try {
      work();
    } catch (const std::runtime_error& failure) {
      cause = failure.what();
    }
  };
  shm::MemoryExchange::OfferId offer = 0;
  if (comm.rank == 0) {
    attempt([&] {
      memory = std::make_unique<shm::SharedMemory>(size);
      offer = exchange.offer(*memory, comm.peers.size() - 1);
    });
  }
  offer = bcast_value(offer, 0, comm);
  if (comm.rank != 0 && offer != 0)
    attempt([&] { memory = std::make_unique<shm::SharedMemory>(size, exchange.take(offer)); });
  if (std::ranges::count(allgather_values(memory ? 1 : 0, comm), 0) > 0) throw Failure(MPI_ERR_NO_MEM, cause);
  memory->close_descriptor();
  return memory;
}

}  // namespace berth::runtime::mpi
