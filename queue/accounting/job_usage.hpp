#pragma once

#include <optional>
#include <string>

#include "maui_policy/credentials.hpp"
#include "maui_policy/request.hpp"
#include "maui_policy/simulation/trace.hpp"
#include "queue/accounting/record.hpp"

namespace berth {

// What an E or R record says about one run of a job.
struct JobUsage {
  std::string id;
  Credentials credentials;
  // The resources that berth knows. Its size is that of `slots`, if the record's own cannot be read.
  Request request;
  // Before this time the job was held, or waited for its start time.
  Time eligible;
  Time started;
  Time ended;
  // This leaves out any time for which the job was suspended.
  Seconds run_time{};
  Slots slots;
  std::int64_t gpus = 0;
  std::optional<Seconds> cpu_time;
  std::optional<Bytes> memory;
  std::optional<std::int64_t> exit_status;
  // The job went back to the queue after this run.
  bool was_requeued = false;
};

// Returns nothing for a record of another type, and for that of a job that never got its hosts. It throws if
// a value is malformed.
std::optional<JobUsage> usage_of(const AccountingRecord& record);

// Whether the text begins with a line of an accounting log.
bool is_accounting_log(std::string_view text);
// Reads the ended jobs of a log as a trace for the simulator, each with its own request and credentials.
Trace parse_accounting_trace(std::string_view text, const std::string& file);

}  // namespace berth
