#include "runtime/mpi/collectives/by_messages/tree_shapes.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/mpi/core/hierarchy.hpp"
#include "runtime/mpi/core/world.hpp"

namespace berth::runtime::mpi::by_messages {
namespace {

// A process stores its locality just after the barrier in MPI_Init, so this wait is short.
shm::Locality locality_of(ProcessId process) {
  shm::Endpoint& endpoint = world().transports().endpoint();
  shm::Mailbox& mailbox = endpoint.mailbox_of(process);
  const auto is_stored = [&] { return mailbox.has_locality.load(std::memory_order_acquire); };
  world().progress.wait_until([&] { return endpoint.wakeup().watch(mailbox, is_stored); },
                              [&] { return "rank " + std::to_string(process) + " to initialize MPI"; });
  return mailbox.locality;
}

}  // namespace

Tree knomial_tree(const Comm& comm, int root) {
  Tree tree;
  const int size = comm.size();
  const int radix = is_oversubscribed(comm) ? std::max(size, 2) : 4;
  const int relative_rank = (comm.rank - root + size) % size;
  for (int stride = 1; stride < size; stride *= radix) {
    if (const int offset = relative_rank % (stride * radix); offset != 0) {
      tree.parent = (relative_rank - offset + root) % size;
      break;
    }
    const int end = std::min(size, relative_rank + stride * radix);
    for (int child = relative_rank + stride; child < end; child += stride)
      tree.children.push_back((child + root) % size);
  }
  return tree;
}

Tree binary_tree(const Comm& comm, int root) {
  Tree tree;
  const int size = comm.size();
  const int relative_rank = (comm.rank - root + size) % size;
  if (relative_rank > 0) tree.parent = ((relative_rank - 1) / 2 + root) % size;
  for (const int child : {2 * relative_rank + 2, 2 * relative_rank + 1}) {
    if (child < size) tree.children.push_back((child + root) % size);
  }
  return tree;
}

Tree locality_tree(const Comm& comm, int root) {
  auto known = comm.locality_trees.find(root);
  if (known == comm.locality_trees.end()) {
    std::vector<shm::Locality> localities;
    localities.reserve(comm.peers.size());
    for (const Member& member : comm.peers) localities.push_back(locality_of(member.process));
    known = comm.locality_trees.try_emplace(root, localities, root, comm.rank).first;
  }
  const shm::LocalityTree& tree = known->second;
  return {tree.parent.value_or(MPI_PROC_NULL), {tree.children.rbegin(), tree.children.rend()}};
}

}  // namespace berth::runtime::mpi::by_messages
