#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "maui_policy/credentials.hpp"
#include "maui_policy/request.hpp"
#include "resources/memory_size.hpp"

namespace berth {

// An accounting log tells these, which the Standard Workload Format does not.
struct TracedRequest {
  Request request;
  Credentials credentials;
};

struct TraceJob {
  // This counts from the start of the trace.
  Seconds submitted;
  Seconds run_time;
  Seconds walltime;
  Slots slots;
  std::optional<Bytes> memory_per_slot;
  // Each of these three is negative if the trace does not give it.
  std::int64_t user;
  std::int64_t group;
  std::int64_t queue;
  // If this is set, it takes the place of the four members above.
  std::shared_ptr<const TracedRequest> own;
};

struct Trace {
  std::vector<TraceJob> jobs;
  // Records of jobs that never ran, or that lack a time or a size.
  std::size_t unusable = 0;
  Time start;
  LocalClock clock;
};

// Reads the Standard Workload Format. `file` names the text in errors.
Trace parse_trace(std::string_view text, const std::string& file);

}  // namespace berth
