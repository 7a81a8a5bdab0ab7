#include <algorithm>
#include <array>

#include "runtime/mpi/collectives/by_messages/algorithms.hpp"
#include "runtime/mpi/collectives/collectives.hpp"
#include "runtime/mpi/collectives/compositions.hpp"
#include "runtime/mpi/collectives/shm/algorithms.hpp"
#include "runtime/mpi/core/hierarchy.hpp"

// The table that chooses an algorithm for each collective on an intracommunicator.
namespace berth::runtime::mpi {
namespace {

// Makes the communicator's region, if it can have one. The ranks tell each other their slots with an
// allgather, which goes by messages because the communicator is first marked as having no region.
[[gnu::noinline]] void set_up_region(const Comm& comm, Schedule& schedule) {
  comm.region = nullptr;
  if (comm.size() == 1 || spans_machines(comm)) return;
  shm::RegionAllocator& regions = world().transports().regions();
  std::vector choices(comm.peers.size(), regions.reserve_slot(world().progress.has_threads()));
  const Data first = bytes_of(choices.front());
  intra::allgather(first.block(comm.rank), first, comm, schedule);
  comm.region = regions.make_region(choices, comm.rank);
}

// What a rule may ask about a call. Every rank must get the same answers, so that all choose alike.
struct Call {
  // The size of the buffer, or of one block where each rank has a block.
  std::size_t bytes() const { return data->size(); }
  std::size_t ranks() const { return comm.peers.size(); }

  // The first time, this sets the region up. So a rule asks it last, and a communicator that has no use for
  // a region does not take up a slot.
  bool has_region() const {
    if (!schedule.allows_shared_memory()) return false;
    if (!comm.region) set_up_region(comm, schedule);
    return *comm.region != nullptr;
  }
  bool can_reduce_in_region() const {
    return schedule.combiner().is_predefined() && data->type->dense && has_region();
  }

  bool has_hierarchy() const { return hierarchy_of(comm) != nullptr; }
  bool has_hierarchy_in_rank_order() const { return has_hierarchy() && hierarchy_of(comm)->in_rank_order; }
  // Combining on each machine first must not change an order that matters.
  bool can_reduce_hierarchically() const {
    return schedule.combiner().commutes() ? has_hierarchy() : has_hierarchy_in_rank_order();
  }

  const Comm& comm;
  Schedule& schedule;
  // It is null if no rule depends on a size. For an allgatherv it is the longest block.
  const Data* data;
};

template <class Algorithm>
struct Rule {
  Algorithm* algorithm;
  // The last rule of a collective has no condition.
  bool (*applies)(const Call&) = nullptr;
};
template <class Algorithm, class... Condition>
Rule(Algorithm*, Condition...) -> Rule<Algorithm>;

// base/mpi_thresholds.hpp explains the thresholds that a user can set.
// Between machines, to send a message takes about as long as to wait for one. From four ranks on, two rounds
// then cost less than a message to each.
bool has_few_ranks(const Call& c) {
  return c.ranks() <= threshold(Threshold::few_ranks) && (c.ranks() < 4 || !spans_machines(c.comm));
}
bool is_short_for_region(const Call& c) { return c.bytes() < threshold(Threshold::shm_rooted_min); }

// If ranks share CPUs, each level of a tree costs them all a turn, and the flat algorithms are faster.
bool has_many_cores(const Call& c) {
  return c.ranks() > threshold(Threshold::shm_flat_ranks) && !world().transports().is_oversubscribed() &&
         !spans_machines(c.comm);
}
// Longer data is worth cutting into parts, which all ranks then work on at once.
bool suits_tree(const Call& c) { return has_many_cores(c) && c.bytes() < shm::page; }
bool suits_reduction_tree(const Call& c) { return suits_tree(c) && c.schedule.combiner().commutes(); }

// An algorithm of log p rounds is the fastest for short data, unless each round costs every rank a turn on a
// CPU.
bool suits_rounds(const Call& c) { return !has_few_ranks(c) && !is_oversubscribed(c.comm); }

bool suits_pipeline(const Call& c) {
  return c.ranks() > 2 && c.bytes() >= threshold(Threshold::pipeline_min) && !is_oversubscribed(c.comm);
}

// From this much for each rank, the ring's saved copies outweigh its extra steps.
constexpr std::size_t min_ring_part = shm::staging_buffer_size / 2;

bool suits_flat_reduction(const Call& c) {
  return c.ranks() == 2 || c.bytes() * c.ranks() <= threshold(Threshold::shm_flat_reduce_max);
}

// Only a message can be copied straight from its sender's buffer, or with non-temporal stores. A region pays
// only if several ranks read the same data.
bool is_long_between_two(const Call& c) {
  return c.ranks() == 2 && c.bytes() >= threshold(Threshold::shm_pair_limit);
}

bool suits_bcast_in_region(const Call& c) { return !is_short_for_region(c) && !is_long_between_two(c); }

bool suits_direct_allgather(const Call& c) {
  return has_few_ranks(c) || c.bytes() >= threshold(Threshold::allgather_direct_min);
}

bool suits_bruck_alltoall(const Call& c) {
  return suits_rounds(c) && c.bytes() <= threshold(Threshold::alltoall_bruck_max);
}

bool suits_reduce_scatter(const Call& c) {
  return c.bytes() >= c.ranks() * threshold(Threshold::allreduce_scatter_min) && c.data->count >= c.ranks();
}

// Beyond 128 ranks, a block that needs several steps would go in such
// short fragments that a packet for each block costs less.
bool suits_alltoall_in_region(const Call& c) {
  const std::size_t fragment = shm::staging_buffer_size / c.ranks();
  return c.bytes() < threshold(Threshold::shm_alltoall_limit) && !is_long_between_two(c) &&
         (c.bytes() <= fragment || fragment >= 512);
}

// A long block gains nothing from sharing a message, and would be copied twice more.
bool suits_leaders(const Call& c) {
  return c.has_hierarchy() && c.bytes() <= threshold(Threshold::leader_block_max);
}

// A leader holds every block of its machine's ranks, and its schedule has an entry for each.
bool suits_alltoall_by_leaders(const Call& c) {
  constexpr std::size_t most_memory = std::size_t{8} << 20;
  constexpr std::size_t entry_size = 80;
  return suits_leaders(c) &&
         hierarchy_of(c.comm)->most_ranks_on_a_machine * c.ranks() * (2 * c.bytes() + entry_size) <=
             most_memory;
}

// In a large job, a leader may have room for no block that is worth its time.
bool suits_records(const Call& c, bool is_alltoall) {
  constexpr std::size_t least_useful_block = 32;
  return c.has_hierarchy() && composed::longest_block_for_leaders(c.comm, is_alltoall) >= least_useful_block;
}

// The first rule of a collective whose condition holds is taken.
// clang-format off
#define WHEN(condition) [](const Call& c) { return condition; }
constexpr std::array barrier_rules{
    Rule{in_shm::barrier_tree,                 WHEN(has_many_cores(c) && c.has_region())},
    Rule{in_shm::barrier_flat,                 WHEN(c.has_region())},
    Rule{composed::barrier_hierarchical,       WHEN(c.has_hierarchy())},
    Rule{by_messages::barrier_direct,          WHEN(has_few_ranks(c))},
    Rule{by_messages::barrier_locality_tree,   WHEN(has_many_cores(c))},
    Rule{by_messages::barrier_dissemination,   WHEN(suits_rounds(c))},
    Rule{by_messages::barrier_knomial}};

constexpr std::array bcast_rules{
    Rule{composed::bcast_hierarchical,         WHEN(c.has_hierarchy())},
    Rule{in_shm::bcast_tree,                   WHEN(suits_tree(c) && c.has_region())},
    Rule{in_shm::bcast_pipelined,              WHEN(suits_bcast_in_region(c) && c.has_region())},
    Rule{by_messages::bcast_locality_tree,     WHEN(suits_tree(c))},
    Rule{by_messages::bcast_pipelined,         WHEN(suits_pipeline(c))},
    Rule{by_messages::bcast_knomial}};

constexpr std::array gather_rules{
    Rule{composed::gather_hierarchical,        WHEN(suits_leaders(c))},
    Rule{by_messages::gather_linear}};

constexpr std::array scatter_rules{
    Rule{composed::scatter_hierarchical,       WHEN(suits_leaders(c))},
    Rule{by_messages::scatter_linear}};

constexpr std::array gatherv_rules{
    Rule{composed::gatherv_hierarchical,       WHEN(suits_records(c, false))},
    Rule{by_messages::gather_linear}};

constexpr std::array scatterv_rules{
    Rule{composed::scatterv_hierarchical,      WHEN(suits_records(c, false))},
    Rule{by_messages::scatter_linear}};

constexpr std::array allgather_rules{
    Rule{in_shm::allgather_flat,               WHEN(!is_long_between_two(c) && c.has_region())},
    Rule{composed::allgather_hierarchical,     WHEN(c.has_hierarchy())},
    Rule{by_messages::allgather_ring,          WHEN(suits_pipeline(c))},
    Rule{by_messages::allgather_direct,        WHEN(suits_direct_allgather(c))},
    Rule{by_messages::allgather_bruck,         WHEN(suits_rounds(c))},
    Rule{by_messages::allgather_gather_bcast}};

constexpr std::array allgatherv_rules{
    Rule{in_shm::allgatherv_flat,              WHEN(!is_long_between_two(c) && c.has_region())},
    Rule{composed::allgatherv_hierarchical,    WHEN(c.has_hierarchy())},
    Rule{by_messages::allgatherv_direct}};

constexpr std::array alltoall_rules{
    Rule{in_shm::alltoall_flat,                WHEN(suits_alltoall_in_region(c) && c.has_region())},
    Rule{composed::alltoall_hierarchical,      WHEN(suits_alltoall_by_leaders(c))},
    Rule{by_messages::alltoall_bruck,          WHEN(suits_bruck_alltoall(c))},
    Rule{by_messages::alltoall_direct}};

constexpr std::array alltoallv_rules{
    Rule{composed::alltoallv_hierarchical,     WHEN(suits_records(c, true))},
    Rule{by_messages::alltoallv_direct}};

constexpr std::array reduce_rules{
    Rule{composed::reduce_hierarchical,        WHEN(c.can_reduce_hierarchically())},
    Rule{by_messages::reduce_locality_tree,    WHEN(suits_reduction_tree(c))},
    Rule{by_messages::reduce_pipelined,        WHEN(suits_pipeline(c) && c.schedule.combiner().commutes() &&
                                                    !c.can_reduce_in_region())},
    Rule{by_messages::reduce_knomial,          WHEN(is_short_for_region(c) || !c.can_reduce_in_region())},
    Rule{in_shm::reduce_ring,                  WHEN(c.ranks() > 2 && c.bytes() >= c.ranks() * min_ring_part)},
    Rule{in_shm::reduce_flat,                  WHEN(suits_flat_reduction(c))},
    Rule{in_shm::reduce_scatter_allgather}};

constexpr std::array allreduce_rules{
    Rule{in_shm::allreduce_tree,               WHEN(suits_tree(c) && c.can_reduce_in_region())},
    Rule{in_shm::allreduce_flat_inline,        WHEN(c.bytes() <= shm::CollectiveFlag::inline_capacity &&
                                                    c.can_reduce_in_region())},
    Rule{in_shm::reduce_ring,                  WHEN(c.bytes() >= c.ranks() * min_ring_part &&
                                                    c.can_reduce_in_region())},
    Rule{in_shm::reduce_flat,                  WHEN(suits_flat_reduction(c) && c.can_reduce_in_region())},
    Rule{in_shm::reduce_scatter_allgather,     WHEN(c.can_reduce_in_region())},
    Rule{composed::allreduce_hierarchical,     WHEN(c.can_reduce_hierarchically())},
    Rule{by_messages::allreduce_locality_tree, WHEN(suits_reduction_tree(c))},
    Rule{by_messages::allreduce_reduce_scatter_allgather,
                                               WHEN(suits_reduce_scatter(c))},
    Rule{by_messages::allreduce_direct,        WHEN(has_few_ranks(c))},
    Rule{by_messages::allreduce_recursive_doubling,
                                               WHEN(suits_rounds(c))},
    Rule{composed::allreduce_reduce_bcast}};

constexpr std::array reduce_scatter_rules{
    Rule{composed::reduce_scatter_hierarchical,
                                               WHEN(c.has_hierarchy_in_rank_order())},
    Rule{by_messages::reduce_scatter_direct}};

constexpr std::array scan_rules{
    Rule{composed::scan_hierarchical,          WHEN(c.has_hierarchy_in_rank_order())},
    Rule{by_messages::scan_recursive_doubling}};
#undef WHEN
// clang-format on

// The rules are unrolled at compile time, so the table costs no more than a chain of if statements.
template <const auto& rules, std::size_t index = 0, class... Arguments>
void run_first_that_applies(const Call& call, const Arguments&... arguments) {
  constexpr auto rule = rules[index];
  if constexpr (index + 1 < rules.size()) {
    if (!rule.applies(call)) return run_first_that_applies<rules, index + 1>(call, arguments...);
  }
  rule.algorithm(arguments..., call.comm, call.schedule);
}

}  // namespace

void intra::barrier(const Comm& comm, Schedule& schedule) {
  run_first_that_applies<barrier_rules>({comm, schedule, nullptr});
}

void intra::bcast(const Data& data, int root, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<bcast_rules>({comm, schedule, &data}, data, root);
}

void intra::gather(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<gather_rules>({comm, schedule, blocks.empty() ? &own : blocks.data()}, own, blocks,
                                       root);
}

void intra::scatter(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<scatter_rules>({comm, schedule, blocks.empty() ? &own : blocks.data()}, blocks, own,
                                        root);
}

void intra::gatherv(const Data& own, const Blocks& blocks, int root, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<gatherv_rules>({comm, schedule, nullptr}, own, blocks, root);
}

void intra::scatterv(const Blocks& blocks, const Data& own, int root, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<scatterv_rules>({comm, schedule, nullptr}, blocks, own, root);
}

void intra::allgather(const Data& own, const Data& first, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<allgather_rules>({comm, schedule, &first}, own, first);
}

void intra::allgatherv(const Data& own, const Blocks& blocks, const Comm& comm, Schedule& schedule) {
  const Data& longest = *std::ranges::max_element(blocks, {}, &Data::size);
  run_first_that_applies<allgatherv_rules>({comm, schedule, &longest}, own, blocks);
}

void intra::alltoall(const Data& outgoing, const Data& incoming, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<alltoall_rules>({comm, schedule, &incoming}, outgoing, incoming);
}

void intra::alltoallv(const Blocks& outgoing, const Blocks& incoming, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<alltoallv_rules>({comm, schedule, nullptr}, outgoing, incoming);
}

void intra::reduce(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<reduce_rules>({comm, schedule, &reduction.input}, reduction);
}

void intra::allreduce(const Reduction& reduction, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<allreduce_rules>({comm, schedule, &reduction.input}, reduction);
}

void intra::reduce_scatter(const Blocks& parts, const Data& result, bool in_place, const Comm& comm,
                           Schedule& schedule) {
  run_first_that_applies<reduce_scatter_rules>({comm, schedule, nullptr}, parts, result, in_place);
}

void intra::scan(const Data& data, const Comm& comm, Schedule& schedule) {
  run_first_that_applies<scan_rules>({comm, schedule, nullptr}, data);
}

}  // namespace berth::runtime::mpi
