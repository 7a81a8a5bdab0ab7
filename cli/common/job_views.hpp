#pragma once

#include <optional>
#include <string>

#include "base/message.hpp"
#include "queue/engine.hpp"

// What several commands show of a job.
namespace berth::cli {

// What --json prints. Scripts rely on its members.
Json job_json(const Job& job);
// The same, with the nodes and jobs that the job waits for, and its expected start.
Json explanation_json(const Explanation& explanation);

// Returns nothing if the job has started, or if no time can be given.
std::optional<Time> expected_start(const Explanation& explanation);
// A sentence that says when the job has started or should start.
std::string start_note(const Explanation& explanation);

// How long the job has run, which is zero before it starts.
Seconds elapsed(const Job& job, Time now);

}  // namespace berth::cli
