#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "launch/rank_map.hpp"

namespace berth::launch {

// Judges from rounds of samples whether a job has stopped for good. It counts time in rounds, so that a
// suspended job uses up none.
class DeadlockDetector {
 public:
  static constexpr std::chrono::milliseconds sample_interval{500};

  DeadlockDetector(const RankMap& rank_map, const Timeouts& timeouts);

  // `round` has one sample from each node, all requested after the previous round was complete. If the job
  // must end, this returns the reason.
  std::optional<std::string> judge(const std::vector<ProgressSample>& round);

 private:
  // How often all of a node's ranks have been seen blocked since the packet counts last changed, and in which
  // round that last happened.
  struct BlockedNode {
    int times_seen = 0;
    std::int64_t last_seen = 0;
    ProgressSample sample;
  };

  bool has_lasted(std::optional<Seconds> limit) const;
  std::string libraries() const;
  std::string blocked_ranks_text() const;

  const RankMap& rank_map_;
  Timeouts timeouts_;
  std::uint64_t packets_ = 0;
  std::int64_t quiet_rounds_ = 0;
  std::vector<BlockedNode> nodes_;
};

}  // namespace berth::launch
