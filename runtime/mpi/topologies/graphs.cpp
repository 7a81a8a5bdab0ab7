#include <algorithm>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/communicators/constructors.hpp"
#include "runtime/mpi/topologies/topology.hpp"

namespace berth::runtime::mpi {
namespace {

std::vector<int> neighbours_in(const Graph& graph, int rank) {
  const auto node = static_cast<std::size_t>(rank);
  return {graph.edges.begin() + (node == 0 ? 0 : graph.index[node - 1]),
          graph.edges.begin() + graph.index[node]};
}

std::vector<int> checked_ranks(std::span<const int> ranks, const Comm& comm) {
  for (const int rank : ranks) checked_rank(rank, comm);
  return {ranks.begin(), ranks.end()};
}

std::vector<int> checked_weights(const int* weights, std::size_t count) {
  if (address_of(weights) == MPI_UNWEIGHTED || count == 0) return {};
  if (address_of(weights) == MPI_WEIGHTS_EMPTY)
    fail(MPI_ERR_ARG, "there are edges, and the weights are MPI_WEIGHTS_EMPTY");
  const std::span given = checked_span(weights, static_cast<int>(count), "the degree");
  return {given.begin(), given.end()};
}

MPI_Comm copy_with(Topology topology, Comm& comm) {
  checked_intra(comm);
  Comm copy = private_copy(comm);
  copy.topology = std::make_shared<Topology>(std::move(topology));
  return handle_for(std::move(copy), comm);
}

// One end's view of an edge.
struct EdgeEnd {
  int outgoing;
  int other;
  int weight;
};

// Each rank gives a list of edge ends for every rank, and gets the lists that are meant for it.
std::vector<std::vector<EdgeEnd>> deliver_ends(const std::vector<std::vector<EdgeEnd>>& outgoing,
                                               Comm& comm) {
  const auto swap = [&](const auto& sent, const auto& received, auto bytes) {
    Blocks from;
    Blocks to;
    std::ranges::transform(sent, std::back_inserter(from), bytes);
    std::ranges::transform(received, std::back_inserter(to), bytes);
    alltoallv(from, to, comm);
  };
  std::vector<std::size_t> sent_counts;
  std::ranges::transform(outgoing, std::back_inserter(sent_counts), std::ranges::size);
  std::vector<std::size_t> counts(outgoing.size());
  swap(sent_counts, counts, bytes_of<std::size_t>);
  std::vector<std::vector<EdgeEnd>> incoming(counts.begin(), counts.end());
  swap(outgoing, incoming, bytes_in<EdgeEnd>);
  return incoming;
}

}  // namespace

void api::graph_map(Comm& comm, std::span<const int> index, const int* /*edges*/, int& rank) {
  rank = rank_among_first(std::ssize(index), comm);
}

void api::graph_create(Comm& comm, std::span<const int> index, const int* edges, bool /*reorder*/,
                       MPI_Comm& made) {
  const int rank = rank_among_first(std::ssize(index), comm);
  if (!std::ranges::is_sorted(index) || (!index.empty() && index.front() < 0))
    fail(MPI_ERR_ARG, "the index is not a running total of degrees");
  const std::span ends = checked_span(edges, index.empty() ? 0 : index.back(), "the number of edges");
  for (const int end : ends) {
    if (end < 0 || end >= std::ssize(index)) reject(MPI_ERR_ARG, "an edge's end", end, "outside the graph");
  }
  std::optional<Comm> part = split(comm, rank == MPI_UNDEFINED ? rank : 0, 0);
  if (part) {
    const Graph graph{{index.begin(), index.end()}, {ends.begin(), ends.end()}};
    const std::vector<int> neighbours = neighbours_in(graph, rank);
    part->topology = std::make_shared<Topology>(Topology{graph, neighbours, neighbours});
  }
  made = handle_for(std::move(part), comm);
}

void api::graphdims_get(Comm& comm, int& nodes, int& edges) {
  nodes = static_cast<int>(shape_of<Graph>(comm).index.size());
  edges = static_cast<int>(shape_of<Graph>(comm).edges.size());
}

void api::graph_get(Comm& comm, int index_room, int edge_room, int* index, int* edges) {
  copy_out(shape_of<Graph>(comm).index, index_room, index);
  copy_out(shape_of<Graph>(comm).edges, edge_room, edges);
}

void api::graph_neighbors_count(Comm& comm, int rank, int& count) {
  count = static_cast<int>(neighbours_in(shape_of<Graph>(comm), checked_rank(rank, comm)).size());
}

void api::graph_neighbors(Comm& comm, int rank, int room, int* neighbours) {
  copy_out(neighbours_in(shape_of<Graph>(comm), checked_rank(rank, comm)), room, neighbours);
}

void api::dist_graph_create_adjacent(Comm& comm, std::span<const int> sources, const int* source_weights,
                                     std::span<const int> destinations, const int* destination_weights,
                                     const Info& /*hints*/, bool /*reorder*/, MPI_Comm& made) {
  const DistributedGraph graph{address_of(source_weights) != MPI_UNWEIGHTED,
                               checked_weights(source_weights, sources.size()),
                               checked_weights(destination_weights, destinations.size())};
  made = copy_with({graph, checked_ranks(sources, comm), checked_ranks(destinations, comm)}, comm);
}

void api::dist_graph_create(Comm& comm, std::span<const int> sources, const int* degrees,
                            const int* destinations, const int* weights, const Info& /*hints*/,
                            bool /*reorder*/, MPI_Comm& made) {
  std::vector<int> starts;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    starts.insert(starts.end(), checked_count((&required(degrees, "degrees"))[index], "a degree"),
                  checked_rank(sources[index], comm));
  }
  const std::vector<int> ends =
      checked_ranks(checked_span(destinations, static_cast<int>(starts.size()), "the degrees"), comm);
  std::vector<int> given_weights = checked_weights(weights, starts.size());
  given_weights.resize(starts.size());
  std::vector<std::vector<EdgeEnd>> by_rank(checked_intra(comm).peers.size());
  for (std::size_t edge = 0; edge < starts.size(); ++edge) {
    by_rank[static_cast<std::size_t>(starts[edge])].push_back({1, ends[edge], given_weights[edge]});
    by_rank[static_cast<std::size_t>(ends[edge])].push_back({0, starts[edge], given_weights[edge]});
  }

  DistributedGraph graph{.weighted = address_of(weights) != MPI_UNWEIGHTED};
  Topology topology;
  for (const std::vector<EdgeEnd>& list : deliver_ends(by_rank, comm)) {
    for (const EdgeEnd& end : list) {
      (end.outgoing != 0 ? topology.destinations : topology.sources).push_back(end.other);
      (end.outgoing != 0 ? graph.destination_weights : graph.source_weights).push_back(end.weight);
    }
  }
  topology.shape = std::move(graph);
  made = copy_with(std::move(topology), comm);
}

void api::dist_graph_neighbors_count(Comm& comm, int& sources, int& destinations, int& weighted) {
  weighted = shape_of<DistributedGraph>(comm).weighted ? 1 : 0;
  sources = static_cast<int>(comm.topology->sources.size());
  destinations = static_cast<int>(comm.topology->destinations.size());
}

void api::dist_graph_neighbors(Comm& comm, int source_room, int* sources, int* source_weights,
                               int destination_room, int* destinations, int* destination_weights) {
  const auto& graph = shape_of<DistributedGraph>(comm);
  copy_out(comm.topology->sources, source_room, sources);
  copy_out(comm.topology->destinations, destination_room, destinations);
  if (!graph.weighted) return;
  if (address_of(source_weights) != MPI_UNWEIGHTED)
    copy_out(graph.source_weights, source_room, source_weights);
  if (address_of(destination_weights) != MPI_UNWEIGHTED)
    copy_out(graph.destination_weights, destination_room, destination_weights);
}

}  // namespace berth::runtime::mpi
