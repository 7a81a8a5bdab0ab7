#include "queue/accounting/usage_totals.hpp"

#include <algorithm>

namespace berth {

void UsageTotals::add(const JobUsage& job) {
  const auto seconds = static_cast<double>(job.run_time.count());
  const double core_seconds = seconds * static_cast<double>(job.slots.count);
  if (!job.was_requeued) {
    ++jobs_;
    succeeded_ += job.exit_status == 0 ? 1 : 0;
    total_wait_ += job.started - job.eligible;
    longest_wait_ = std::max(longest_wait_, job.started - job.eligible);
  }
  core_seconds_ += core_seconds;
  gpu_seconds_ += seconds * static_cast<double>(job.gpus);
  if (job.cpu_time) {
    cpu_.used += static_cast<double>(job.cpu_time->count());
    cpu_.asked += core_seconds;
  }
  if (const auto asked = job.request.total_memory(); asked && job.memory) {
    memory_.used += seconds * static_cast<double>(job.memory->count);
    memory_.asked += seconds * static_cast<double>(asked->count);
  }
}

}  // namespace berth
