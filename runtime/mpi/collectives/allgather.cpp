#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/shm/algorithms.hpp"

// The collectives that move a block for each rank: gathers, scatters and all-to-alls.
namespace berth::mpi {
namespace {

// Smaller blocks than this are worth gathering at one rank and broadcasting together.
constexpr std::size_t short_block = 1024;

bool is_root(int root, const Comm& comm) { return root == (comm.is_inter() ? MPI_ROOT : comm.rank); }

Data whole_of(const Data& first, const Comm& comm) { return first.slice(0, first.count * comm.peers.size()); }

void rooted(Direction direction, const MaybeData& own, const Blocks& all, int root, const Comm& comm,
            Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  if (!is_root(root, comm)) return move_blocks(direction, own.checked(), all, root, comm, schedule);
  if (!comm.is_inter() && !own.in_place()) {
    const Data& slot = by_rank(all)(root);
    direction == Direction::to_root ? schedule.copy(own.checked(), slot) : schedule.copy(slot, own.checked());
  }
  move_blocks(direction, {}, all, root, comm, schedule);
}

Blocks at_root(const MaybeData& all, int root, const Comm& comm) {
  return is_root(root, comm) ? blocks_of(all.checked(), comm.peers.size()) : Blocks{};
}

Blocks at_root(const BlockList& all, int root, const Comm& comm) {
  return is_root(root, comm) ? blocks_of(all, comm.peers.size()) : Blocks{};
}

void share_each(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  exchange_with_others([&](int /*rank*/) { return own; }, by_rank(blocks), comm, schedule);
}

void transpose_in_place(const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  checked_intra(comm);
  std::size_t total = 0;
  for (const Data& block : blocks) total += block.size();
  const Data copy = schedule.scratch(total, datatype_of(MPI_BYTE));
  Blocks outgoing;
  MPI_Aint offset = 0;
  for (const Data& block : blocks) {
    schedule.copy(block, outgoing.emplace_back(copy.slice(offset, block.size())));
    offset += static_cast<MPI_Aint>(block.size());
  }
  transpose(outgoing, blocks, comm, schedule);
}

void share_in_tiers(const Data& first, const Tiers& tiers, const Comm& comm, Schedule& schedule) {
  Blocks by_machine;
  for (std::size_t machine = 0; machine < tiers.first_ranks.size(); ++machine) {
    const int start = tiers.first_ranks[machine];
    const int end = machine + 1 < tiers.first_ranks.size() ? tiers.first_ranks[machine + 1] : comm.size();
    by_machine.push_back(first.block(start).slice(0, first.count * static_cast<std::size_t>(end - start)));
  }
  move_blocks(Direction::to_root, first.block(comm.rank),
              blocks_of(first.block(comm.rank - tiers.node.rank), tiers.node.peers.size()), 0, tiers.node,
              schedule);
  if (tiers.leads()) share_each(by_rank(by_machine)(tiers.leaders.rank), by_machine, tiers.leaders, schedule);
  broadcast(whole_of(first, comm), 0, tiers.node, schedule);
}

}  // namespace

Blocks blocks_of(const BlockList& list, std::size_t count) {
  Blocks blocks;
  if (count == 0) return blocks;
  required(list.counts, "the array of counts");
  if (list.wide_displacements == nullptr) required(list.displacements, "the array of displacements");
  blocks.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) {
    Data block =
        checked_data(list.buffer, list.counts[rank], list.types != nullptr ? list.types[rank] : list.type);
    const MPI_Aint displacement =
        list.wide_displacements != nullptr ? list.wide_displacements[rank] : list.displacements[rank];
    block.address += displacement * (list.types != nullptr ? 1 : block.type->extent);
    blocks.push_back(block);
  }
  return blocks;
}

Blocks blocks_of(const Data& first, std::size_t count) {
  Blocks blocks;
  blocks.reserve(count);
  for (std::size_t rank = 0; rank < count; ++rank) blocks.push_back(first.block(static_cast<int>(rank)));
  return blocks;
}

void move_blocks(Direction direction, const Data& own, const Blocks& all, int root, const Comm& comm,
                 Schedule& schedule) {
  const bool receiving = (direction == Direction::to_root) == is_root(root, comm);
  const auto move = [&](const Data& block, int other) {
    receiving ? schedule.receive(block, other, comm) : schedule.send(block, other, comm);
  };
  if (!is_root(root, comm)) move(own, root);
  for (int rank = 0; is_root(root, comm) && rank < comm.size(); ++rank) {
    if (rank != root) move(by_rank(all)(rank), rank);
  }
  schedule.wait();
}

void transpose(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule) {
  exchange_with_others(by_rank(outgoing), by_rank(incoming), comm, schedule);
  if (!comm.is_inter()) schedule.copy(by_rank(outgoing)(comm.rank), by_rank(incoming)(comm.rank));
}

void share_by_messages(const Data& first, const Comm& comm, Schedule& schedule) {
  const Blocks blocks = blocks_of(first, comm.peers.size());
  const Data own = first.block(comm.rank);
  if (comm.size() <= most_for_one_round || first.size() >= short_block)
    return share_each(own, blocks, comm, schedule);
  move_blocks(Direction::to_root, own, blocks, 0, comm, schedule);
  broadcast_by_messages(whole_of(first, comm), 0, comm, schedule);
}

void share_blocks(const Data& first, const Comm& comm, Schedule& schedule) {
  if (has_board(comm, schedule)) return share_on_board(blocks_of(first, comm.peers.size()), comm, schedule);
  const Tiers* const tiers = tiers_of(comm);
  tiers != nullptr && tiers->in_rank_order ? share_in_tiers(first, *tiers, comm, schedule)
                                           : share_by_messages(first, comm, schedule);
}

void swap_blocks(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  const Comm& side = *comm.local;
  const std::size_t gathered = comm.rank == 0 ? own.size() * side.peers.size() : 0;
  const Data ours = schedule.scratch(gathered, datatype_of(MPI_BYTE));
  if (comm.rank == 0) schedule.copy(own, ours);
  move_blocks(Direction::to_root, own, blocks_of(ours.slice(0, own.size()), side.peers.size()), 0, side,
              schedule);
  if (comm.rank == 0) {
    schedule.receive(whole_of(first, comm), 0, comm);
    schedule.send(ours, 0, comm);
    schedule.wait();
  }
  broadcast(whole_of(first, comm), 0, side, schedule);
}

void api::gather(const MaybeData& own, const MaybeData& all, int root, Comm& comm, Schedule& schedule) {
  rooted(Direction::to_root, own, at_root(all, root, comm), root, comm, schedule);
}

void api::gatherv(const MaybeData& own, const BlockList& all, int root, Comm& comm, Schedule& schedule) {
  rooted(Direction::to_root, own, at_root(all, root, comm), root, comm, schedule);
}

void api::scatter(const MaybeData& all, const MaybeData& own, int root, Comm& comm, Schedule& schedule) {
  rooted(Direction::from_root, own, at_root(all, root, comm), root, comm, schedule);
}

void api::scatterv(const BlockList& all, const MaybeData& own, int root, Comm& comm, Schedule& schedule) {
  rooted(Direction::from_root, own, at_root(all, root, comm), root, comm, schedule);
}

void api::allgather(const MaybeData& own, const Data& first, Comm& comm, Schedule& schedule) {
  if (comm.is_inter()) return swap_blocks(own.checked(), first, comm, schedule);
  if (!own.in_place()) schedule.copy(own.checked(), first.block(comm.rank));
  share_blocks(first, comm, schedule);
}

void api::allgatherv(const MaybeData& own, const BlockList& all, Comm& comm, Schedule& schedule) {
  const Blocks blocks = blocks_of(all, comm.peers.size());
  if (comm.is_inter()) return share_each(own.checked(), blocks, comm, schedule);
  const Data& slot = by_rank(blocks)(comm.rank);
  if (!own.in_place()) schedule.copy(own.checked(), slot);
  has_board(comm, schedule) ? share_on_board(blocks, comm, schedule)
                            : share_each(slot, blocks, comm, schedule);
}

void api::alltoall(const MaybeData& given, const Data& incoming, Comm& comm, Schedule& schedule) {
  const Data outgoing = given.in_place() ? incoming : given.checked();
  const std::size_t count = comm.peers.size();
  if (suits_transposing_on_board(incoming, comm) && has_board(comm, schedule))
    return transpose_on_board(outgoing, incoming, comm, schedule);
  given.in_place() ? transpose_in_place(blocks_of(incoming, count), comm, schedule)
                   : transpose(blocks_of(outgoing, count), blocks_of(incoming, count), comm, schedule);
}

void api::alltoallv(const BlockList& outgoing, const BlockList& incoming, Comm& comm, Schedule& schedule) {
  const std::size_t count = comm.peers.size();
  outgoing.in_place() ? transpose_in_place(blocks_of(incoming, count), comm, schedule)
                      : transpose(blocks_of(outgoing, count), blocks_of(incoming, count), comm, schedule);
}

void api::alltoallw(const BlockList& outgoing, const BlockList& incoming, Comm& comm, Schedule& schedule) {
  alltoallv(outgoing, incoming, comm, schedule);
}

}  // namespace berth::mpi
