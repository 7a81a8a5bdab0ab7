#include "resources/context_rule.hpp"

#include <algorithm>

namespace berth {

Contexts contexts_due(const Claim& claim, const NodeSupply& node) {
  const Contexts need = contexts_needed(claim.ranks, node.ranks_per_context);
  const bool is_single_rank = !claim.needs_fabric && claim.ranks == Slots{1};
  if (need > node.free || is_single_rank) return {};

  // The cores that stay idle keep their share of the contexts, for the jobs that can still come.
  const Slots idle_cores = claim.exclusive ? Slots{} : node.free_cores - claim.ranks;
  const Contexts reserve{divide_rounding_up(node.usable.count * idle_cores.count, node.cores.count)};
  const Contexts one_for_each_rank{claim.ranks.count};
  const Contexts grant = std::max(need, std::min(one_for_each_rank, node.free - reserve));

  // The fullest context sets the job's speed, so contexts that would not lighten it are left for others.
  const Slots ranks_on_fullest{divide_rounding_up(claim.ranks.count, grant.count)};
  return contexts_needed(claim.ranks, ranks_on_fullest);
}

}  // namespace berth
