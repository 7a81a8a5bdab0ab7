#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/transport/shm/segment.hpp"

namespace berth::runtime::shm {

// Keeps this process counted, in the segment's header, on the CPU where it last waited. A process that finds
// another one counted there must not spin, since that may be the very process that it is waiting for.
class CpuOccupancy {
 public:
  explicit CpuOccupancy(const Segment& segment) : header_(segment.header()) { processes_on_this_cpu(); }

  // The result includes this process.
  int processes_on_this_cpu() {
    auto& counts = header_.processes_on_cpu;
    auto* const here = &counts[static_cast<std::size_t>(::sched_getcpu()) % counts.size()];
    if (here != counted_in_) {
      if (counted_in_ != nullptr) counted_in_->fetch_sub(1, std::memory_order_relaxed);
      here->fetch_add(1, std::memory_order_relaxed);
      counted_in_ = here;
    }
    return here->load(std::memory_order_relaxed);
  }

 private:
  SegmentHeader& header_;
  std::atomic<std::uint16_t>* counted_in_ = nullptr;
};

}  // namespace berth::runtime::shm
