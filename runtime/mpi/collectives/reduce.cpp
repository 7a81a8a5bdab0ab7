#include <array>

#include "runtime/mpi/api.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/shm/algorithms.hpp"

// Operands are combined in rank order, in a way that does not depend on timing. So every rank gets the
// same bits, on every run.
namespace berth::mpi {
namespace {

// From this share for each rank, it pays to have every rank combine a part of the data.
constexpr std::size_t worthwhile_share = 2048;
// A shorter reduction to one rank is better off as packets, which let the others run far ahead.
constexpr std::size_t least_reduce_on_board = 4096;

// Each rank sends `part_for(rank)` to each rank, and combines in `result` all that it is sent.
template <class Parts>
void combine_parts(Parts part_for, const Data& result, bool result_overlaps_input, const Comm& comm,
                   Schedule& schedule) {
  const int last = comm.size() - 1;
  const Data first_slot =
      schedule.scratch(result.count * comm.peers.size(), *result.type).slice(0, result.count);
  const Data total = result_overlaps_input ? first_slot.block(last) : result;
  const auto slot = [&](int rank) { return rank == last ? total : first_slot.block(rank); };
  exchange_with_others(part_for, slot, comm, schedule);
  if (comm.rank == last) schedule.copy(part_for(last), total);
  for (int rank = last - 1; rank >= 0; --rank)
    schedule.combine(rank == comm.rank ? part_for(rank) : slot(rank), total);
  schedule.copy(total, result);
}

// `result` matters only at the root. The order is rank order only when the tree's top is rank 0.
void reduce_up_tree(const Data& input, const Data& result, int top, int root, const Comm& comm,
                    Schedule& schedule) {
  const Tree tree(comm, top);
  std::array<Data, 2> buffers;
  Data partial = input;
  for (std::size_t index = 0; index < tree.children.size(); ++index) {
    if (index < buffers.size()) buffers[index] = schedule.scratch(input.count, *input.type);
    const Data& next = buffers[index % 2];
    schedule.receive(next, tree.children[index], comm);
    schedule.wait();
    schedule.combine(partial, next);
    partial = next;
  }
  if (comm.rank == top && top == root) return schedule.copy(partial, result);
  schedule.send(partial, comm.rank == top ? root : tree.parent, comm);
  schedule.wait();
  if (comm.rank != root) return;
  schedule.receive(result, top, comm);
  schedule.wait();
}

bool can_reduce_on_board(const Data& input, const Comm& comm, Schedule& schedule) {
  return schedule.combiner().is_predefined() && input.type->dense && has_board(comm, schedule);
}

// Null also if combining on each machine first would change an order that matters.
const Tiers* tiers_for(const Comm& comm, const Schedule& schedule) {
  const Tiers* const tiers = tiers_of(comm);
  return tiers != nullptr && (schedule.combiner().commutes() || tiers->in_rank_order) ? tiers : nullptr;
}

void reduce_to_one(const Data& input, const Data& result, int root, const Comm& comm, Schedule& schedule) {
  if (const Tiers* const tiers = tiers_for(comm, schedule)) {
    const Data partial = schedule.scratch(tiers->leads() ? input.count : 0, *input.type);
    const auto [machine, local] = tiers->place_of(root);
    reduce_to_one(input, partial, 0, tiers->node, schedule);
    if (tiers->leads()) reduce_up_tree(partial, partial, 0, machine, tiers->leaders, schedule);
    if (!tiers->is_here(root)) return;
    if (tiers->node.rank == local) schedule.receive(result, 0, tiers->node);
    if (tiers->leads()) schedule.send(partial, local, tiers->node);
    schedule.wait();
  } else if (input.size() >= least_reduce_on_board && can_reduce_on_board(input, comm, schedule)) {
    reduce_on_board(input, result, root, comm, schedule);
  } else {
    reduce_up_tree(input, result, schedule.combiner().commutes() ? root : 0, root, comm, schedule);
  }
}

[[gnu::noinline]] void reduce_to_all(const Data& input, const Data& result, const Comm& comm,
                                     Schedule& schedule) {
  if (can_reduce_on_board(input, comm, schedule))
    return reduce_on_board(input, result, std::nullopt, comm, schedule);
  const bool overlap = input.address == result.address;
  const std::size_t ranks = comm.peers.size();

  if (const Tiers* const tiers = tiers_for(comm, schedule)) {
    reduce_to_one(input, result, 0, tiers->node, schedule);
    if (tiers->leads()) reduce_to_all(result, result, tiers->leaders, schedule);
    broadcast(result, 0, tiers->node, schedule);
  } else if (input.size() >= worthwhile_share * ranks && input.count >= ranks) {
    const auto part = [&](const Data& whole, int rank) {
      const auto start = [&](int r) { return input.count * static_cast<std::size_t>(r) / ranks; };
      return whole.slice(static_cast<MPI_Aint>(start(rank)), start(rank + 1) - start(rank));
    };
    combine_parts([&](int rank) { return part(input, rank); }, part(result, comm.rank), overlap, comm,
                  schedule);
    exchange_with_others([&](int /*rank*/) { return part(result, comm.rank); },
                         [&](int rank) { return part(result, rank); }, comm, schedule);
  } else if (comm.size() <= most_for_one_round) {
    combine_parts([&](int /*rank*/) { return input; }, result, overlap, comm, schedule);
  } else {
    reduce_up_tree(input, result, 0, 0, comm, schedule);
    broadcast(result, 0, comm, schedule);
  }
}

// In an intercommunicator, sends what this side's inputs combine to.
void send_total(const Data& input, int to, const Comm& comm, Schedule& schedule) {
  const Data total = schedule.scratch(comm.rank == 0 ? input.count : 0, *input.type);
  reduce_to_one(input, total, 0, *comm.local, schedule);
  if (comm.rank == 0) schedule.send(total, to, comm);
}

// The first rank of each side gets the other's total.
void swap_totals(const Data& input, const Data& result, const Comm& comm, Schedule& schedule) {
  send_total(input, 0, comm, schedule);
  if (comm.rank == 0) schedule.receive(result, 0, comm);
  schedule.wait();
}

[[gnu::noinline]] void reduce_to_other_side(const Data& input, const Data& result, const Comm& comm,
                                            Schedule& schedule) {
  swap_totals(input, result, comm, schedule);
  broadcast(result, 0, *comm.local, schedule);
}

// `parts` lie one after another, and there is one for each rank of this side.
void scatter_total(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                   Schedule& schedule) {
  if (!comm.is_inter()) return combine_parts(by_rank(parts), result, in_place, comm, schedule);
  std::size_t count = 0;
  for (const Data& part : parts) count += part.count;
  const Data total = schedule.scratch(comm.rank == 0 ? count : 0, *result.type);
  swap_totals(parts.front().slice(0, count), total, comm, schedule);
  Blocks shares = parts;
  for (Data& share : shares) share.address += total.address - parts.front().address;
  if (comm.rank == 0) schedule.copy(shares.front(), result);
  move_blocks(Direction::from_root, result, shares, 0, *comm.local, schedule);
}

// Turns each rank's data into the combination of all ranks' up to its own.
void prefix_in_place(const Data& partial, const Comm& comm, Schedule& schedule) {
  const Data earlier = schedule.scratch(partial.count, *partial.type);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    if (comm.rank + distance < comm.size()) schedule.send(partial, comm.rank + distance, comm);
    if (comm.rank >= distance) schedule.receive(earlier, comm.rank - distance, comm);
    schedule.wait();
    if (comm.rank >= distance) schedule.combine(earlier, partial);
  }
}

void begin_reduction(const Operands& operands, const Op& op, const Comm& comm, Schedule& schedule) {
  if (operands.in_place() && comm.is_inter())
    fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed in an intercommunicator");
  schedule.use(op, operands.type);
}

}  // namespace

void api::reduce(const Operands& operands, const Op& op, int root, Comm& comm, Schedule& schedule) {
  if (root == MPI_PROC_NULL) return;
  if (root == MPI_ROOT) return schedule.receive(operands.out(), 0, comm);
  begin_reduction(operands, op, comm, schedule);
  if (comm.is_inter()) return send_total(operands.in(), root, comm, schedule);
  if (operands.in_place() && comm.rank != root) fail(MPI_ERR_BUFFER, "only the root may give MPI_IN_PLACE");
  reduce_to_one(operands.in(), comm.rank == root ? operands.out() : Data{}, root, comm, schedule);
}

[[gnu::flatten]] void api::allreduce(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  const Data input = operands.in();
  const Data result = operands.out();
  begin_reduction(operands, op, comm, schedule);
  if (input.size() <= shm::Post::capacity && can_reduce_on_board(input, comm, schedule))
    return reduce_in_posts(input, result, comm, schedule);
  comm.is_inter() ? reduce_to_other_side(input, result, comm, schedule)
                  : reduce_to_all(input, result, comm, schedule);
}

void api::reduce_scatter_block(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, comm, schedule);
  scatter_total(blocks_of(operands.in(), comm.own_side().peers.size()), operands.out(), operands.in_place(),
                comm, schedule);
}

void api::reduce_scatter(const void* input, void* output, const int* counts, MPI_Datatype type, const Op& op,
                         Comm& comm, Schedule& schedule) {
  begin_reduction({input, output, 0, type}, op, comm, schedule);
  Blocks parts;
  MPI_Aint start = 0;
  for (const int count : checked_span(counts, comm.own_side().size(), "the size")) {
    const Data part = Operands{input, output, count, type}.in();
    parts.push_back(part.slice(start, part.count));
    start += count;
  }
  scatter_total(parts, checked_data(output, counts[comm.rank], type), is_in_place(input), comm, schedule);
}

void api::scan(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, checked_intra(comm), schedule);
  schedule.copy(operands.in(), operands.out());
  prefix_in_place(operands.out(), comm, schedule);
}

void api::exscan(const Operands& operands, const Op& op, Comm& comm, Schedule& schedule) {
  begin_reduction(operands, op, checked_intra(comm), schedule);
  const Data input = operands.in();
  const Data result = comm.rank > 0 ? operands.out() : Data{};
  const Data inclusive = schedule.scratch(input.count, *input.type);
  schedule.copy(input, inclusive);
  prefix_in_place(inclusive, comm, schedule);
  if (comm.rank + 1 < comm.size()) schedule.send(inclusive, comm.rank + 1, comm);
  if (comm.rank > 0) schedule.receive(result, comm.rank - 1, comm);
}

}  // namespace berth::mpi
