#pragma once

#include <cstdint>
#include <optional>

#include "queue/accounting/job_usage.hpp"

namespace berth {

// What some jobs have used together: one row of `berth usage`.
class UsageTotals {
 public:
  // A run that was requeued adds to the hours and the efficiencies, but not to the jobs or their waits.
  void add(const JobUsage& job);

  std::int64_t jobs() const { return jobs_; }
  std::int64_t succeeded() const { return succeeded_; }
  double core_hours() const { return core_seconds_ / seconds_per_hour; }
  double gpu_hours() const { return gpu_seconds_ / seconds_per_hour; }
  Seconds mean_wait() const { return jobs_ == 0 ? Seconds{} : total_wait_ / jobs_; }
  Seconds longest_wait() const { return longest_wait_; }
  // The share of the cores, and of the memory, asked for that was used. Each job counts by what it asked for
  // and how long it ran. A share is absent if no job has both figures.
  std::optional<double> cpu_efficiency() const { return cpu_.fraction(); }
  std::optional<double> memory_efficiency() const { return memory_.fraction(); }

 private:
  static constexpr double seconds_per_hour = 3600;

  struct Share {
    double used = 0;
    double asked = 0;

    std::optional<double> fraction() const { return asked > 0 ? std::optional(used / asked) : std::nullopt; }
  };

  std::int64_t jobs_ = 0;
  std::int64_t succeeded_ = 0;
  double core_seconds_ = 0;
  double gpu_seconds_ = 0;
  Seconds total_wait_{};
  Seconds longest_wait_{};
  Share cpu_;
  Share memory_;
};

}  // namespace berth
