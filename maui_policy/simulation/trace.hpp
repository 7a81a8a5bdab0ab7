#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "resources/memory_size.hpp"

namespace berth {

struct TraceJob {
  // Since the trace began.
  Seconds submitted;
  Seconds run_time;
  Seconds walltime;
  Slots slots;
  std::optional<Bytes> memory_per_slot;
  // Negative if the trace does not say.
  std::int64_t user;
  std::int64_t group;
  std::int64_t queue;
};

struct Trace {
  std::vector<TraceJob> jobs;
  // Records of jobs that never ran, or that lack a time or a size.
  std::size_t unusable = 0;
  Time start;
  Seconds utc_offset{};
};

// Reads the Standard Workload Format. `file` names the text in errors.
Trace parse_trace(std::string_view text, const std::string& file);

}  // namespace berth
