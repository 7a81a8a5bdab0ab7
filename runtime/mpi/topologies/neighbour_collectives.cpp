#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/topologies/topology.hpp"

namespace berth::runtime::mpi {
namespace {

std::size_t inward_edges(const Comm& comm) { return topology_of(comm).sources.size(); }
std::size_t outward_edges(const Comm& comm) { return topology_of(comm).destinations.size(); }

void exchange_with_neighbours(const Blocks& outgoing, const Blocks& incoming, const Comm& comm,
                              Schedule& schedule) {
  const Topology& topology = topology_of(comm);
  // On a ring of one or two, both neighbours are one rank. What it sent downwards comes from above.
  const std::size_t swap = std::holds_alternative<Cartesian>(topology.shape) ? 1 : 0;
  for (std::size_t edge = 0; edge < incoming.size(); ++edge)
    schedule.receive(incoming[edge ^ swap], topology.sources[edge ^ swap], comm);
  for (std::size_t edge = 0; edge < outgoing.size(); ++edge)
    schedule.send(outgoing[edge], topology.destinations[edge], comm);
}

// A rank with no edges that way may give anything.
Data checked_if_used(const UncheckedData& data, std::size_t edges) {
  return edges > 0 ? data.checked() : raw_data(nullptr, 0);
}

Blocks same_for_all(const UncheckedData& own, const Comm& comm) {
  Blocks blocks(outward_edges(comm), checked_if_used(own, outward_edges(comm)));
  return blocks;
}

Blocks one_for_each(const UncheckedData& first, std::size_t edges) {
  return blocks_of(checked_if_used(first, edges), edges);
}

}  // namespace

void api::neighbor_allgather(const UncheckedData& own, const UncheckedData& first, Comm& comm,
                             Schedule& schedule) {
  exchange_with_neighbours(same_for_all(own, comm), one_for_each(first, inward_edges(comm)), comm, schedule);
}

void api::neighbor_allgatherv(const UncheckedData& own, const BlockList& all, Comm& comm,
                              Schedule& schedule) {
  exchange_with_neighbours(same_for_all(own, comm), blocks_of(all, inward_edges(comm)), comm, schedule);
}

void api::neighbor_alltoall(const UncheckedData& outgoing, const UncheckedData& incoming, Comm& comm,
                            Schedule& schedule) {
  exchange_with_neighbours(one_for_each(outgoing, outward_edges(comm)),
                           one_for_each(incoming, inward_edges(comm)), comm, schedule);
}

void api::neighbor_alltoallv(const BlockList& outgoing, const BlockList& incoming, Comm& comm,
                             Schedule& schedule) {
  exchange_with_neighbours(blocks_of(outgoing, outward_edges(comm)), blocks_of(incoming, inward_edges(comm)),
                           comm, schedule);
}

void api::neighbor_alltoallw(const BlockList& outgoing, const BlockList& incoming, Comm& comm,
                             Schedule& schedule) {
  neighbor_alltoallv(outgoing, incoming, comm, schedule);
}

}  // namespace berth::runtime::mpi
