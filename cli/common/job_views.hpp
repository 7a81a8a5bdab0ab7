#pragma once

#include <optional>
#include <string>

#include "base/message.hpp"
#include "queue/engine.hpp"
#include "queue/start_note.hpp"

// What several commands show of a job.
namespace berth::cli {

// What --json prints. Scripts rely on its members.
Json job_json(const Job& job);
// The same, with the nodes and jobs that the job waits for, and its expected start.
Json explanation_json(const Explanation& explanation);

// How long the job has run, which is zero before it starts.
Seconds elapsed(const Job& job, Time now);

}  // namespace berth::cli
