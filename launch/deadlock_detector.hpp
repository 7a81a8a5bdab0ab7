#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "launch/plan.hpp"

namespace berth::launch {

// Judges from rounds of samples whether a job has stopped for good. It counts time in rounds, so that a
// suspended job uses up none.
class ProgressJudge {
 public:
  static constexpr std::chrono::milliseconds between_rounds{500};

  ProgressJudge(const Plan& plan, const Timeouts& timeouts);

  // One sample from each node, all asked for after the last round was complete. Gives why the job must end.
  std::optional<std::string> judge(const std::vector<Sample>& round);

 private:
  // Since a packet was last counted.
  struct Blockage {
    int times_seen = 0;
    std::int64_t last_seen = 0;
    Sample sample;
  };

  bool has_lasted(std::optional<Seconds> limit) const;
  std::string libraries() const;
  std::string who_waits() const;

  const Plan& plan_;
  Timeouts timeouts_;
  std::uint64_t packets_ = 0;
  std::int64_t quiet_rounds_ = 0;
  std::vector<Blockage> nodes_;
};

}  // namespace berth::launch
