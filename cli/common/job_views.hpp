#pragma once

#include <optional>
#include <string>

#include "base/message.hpp"
#include "queue/engine.hpp"

// What several commands show of a job.
namespace berth::cli {

// What --json prints. Scripts rely on its members.
Json job_json(const Job& job);
// The same, with what is in its way and its expected start.
Json explanation_json(const Explanation& explanation);

// Absent if it has started, or if no time can be given.
std::optional<Time> expected_start(const Explanation& explanation);
// A sentence on when it starts.
std::string start_note(const Explanation& explanation);

// Zero before it starts.
Seconds elapsed(const Job& job, Time now);

}  // namespace berth::cli
