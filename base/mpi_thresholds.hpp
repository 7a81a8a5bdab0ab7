#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/whole_number.hpp"

// The numbers by which the MPI runtime chooses protocols and algorithms. The runtime takes their values from
// the environment and from MPI_T (runtime/support/thresholds.hpp), and `berth thresholds` lists them.
//
// The runtime is loaded into users' programs, so this header must need no library.
namespace berth {

// These are in the order of the table.
enum class Threshold : std::uint8_t {
  eager_limit,
  network_eager_limit,
  direct_copy_min,
  unexpected_limit,
  window_direct_copy_min,
  few_ranks,
  shm_flat_ranks,
  shm_rooted_min,
  shm_flat_reduce_max,
  shm_pair_limit,
  shm_alltoall_limit,
  allgather_direct_min,
  alltoall_bruck_max,
  pipeline_min,
  leader_block_max,
  allreduce_scatter_min
};

struct ThresholdDefinition {
  // All ranks must choose the same algorithm, so they must agree on a threshold of the collectives.
  enum Category : std::uint8_t { messages, collectives };

  // The name of both the environment variable and MPI_T's control variable.
  std::string_view name;
  Category category;
  std::size_t default_value;
  std::size_t maximum;
  std::string_view meaning;

  // Returns nothing if the text is not a valid value.
  std::optional<std::size_t> value_in(std::string_view text) const {
    return whole_number_in<std::size_t>(text, 0, maximum);
  }
};

inline constexpr auto threshold_definitions = [] {
  using enum ThresholdDefinition::Category;
  constexpr std::size_t kib = 1024;
  constexpr std::size_t tib = kib * kib * kib * kib;
  return std::to_array<ThresholdDefinition>({
      {"BERTH_EAGER_LIMIT", messages, 64 * kib, 64 * kib,
       "The most bytes that are sent on one machine without waiting for the receive."},
      {"BERTH_NETWORK_EAGER_LIMIT", messages, 64 * kib, 64 * kib, "The same between machines."},
      // Below this size, the system calls or the extra packets cost more than the copy that they save.
      {"BERTH_DIRECT_COPY_MIN", messages, 20 * kib, tib,
       "The fewest bytes that a message moves straight between the two buffers."},
      {"BERTH_UNEXPECTED_LIMIT", messages, 64 * kib * kib, tib,
       "The bytes of unexpected messages at which a rank throttles its senders."},
      {"BERTH_WINDOW_DIRECT_COPY_MIN", messages, 4 * kib, tib,
       "The fewest bytes that a put or get moves by cross-memory attach."},
      {"BERTH_FEW_RANKS", collectives, 8, tib,
       "Up to this many ranks on one machine, a collective by messages has each rank talk to all others."},
      {"BERTH_SHM_FLAT_RANKS", collectives, 16, tib,
       "Up to this many ranks on a machine, a barrier or a short broadcast or allreduce uses no locality "
       "tree."},
      // A shorter broadcast or reduce is better off as eager messages, which let the senders run far ahead.
      {"BERTH_SHM_ROOTED_MIN", collectives, 4 * kib, tib,
       "The fewest bytes for which a broadcast or reduce uses shared memory."},
      // While all operands together are this short, the flat reduction's repeated work costs less than a
      // step.
      {"BERTH_SHM_FLAT_REDUCE_MAX", collectives, 8 * kib, tib,
       "The most bytes of all operands together that each rank reduces by itself."},
      {"BERTH_SHM_PAIR_LIMIT", collectives, 20 * kib, tib,
       "From this many bytes, a broadcast, allgather or all-to-all between two ranks uses plain messages."},
      {"BERTH_SHM_ALLTOALL_LIMIT", collectives, 64 * kib, tib,
       "From this many bytes in a block, an all-to-all uses plain messages."},
      {"BERTH_ALLGATHER_DIRECT_MIN", collectives, kib, tib,
       "From this many bytes in a block, an allgather by messages is a direct exchange."},
      {"BERTH_ALLTOALL_BRUCK_MAX", collectives, 256, tib,
       "Up to this many bytes in a block, an all-to-all by messages uses Bruck's algorithm."},
      {"BERTH_PIPELINE_MIN", collectives, 256 * kib, tib,
       "From this many bytes, a broadcast or reduce by messages is pipelined, and an allgather is a ring."},
      {"BERTH_LEADER_BLOCK_MAX", collectives, 8 * kib, tib,
       "Up to this many bytes in a block, a gather, scatter or all-to-all goes through each machine's "
       "leader."},
      {"BERTH_ALLREDUCE_SCATTER_MIN", collectives, 2 * kib, tib,
       "From this many bytes for each rank, an allreduce by messages is a reduce-scatter and an allgather."},
  });
}();
static_assert(threshold_definitions.size() == static_cast<std::size_t>(Threshold::allreduce_scatter_min) + 1);

}  // namespace berth
