#pragma once

#include <optional>
#include <string>

#include "queue/engine.hpp"

namespace berth {

// Returns nothing if the job has started, or if no time can be given.
std::optional<Time> expected_start(const Explanation& explanation);
// A sentence that says when the job has started or should start.
std::string start_note(const Explanation& explanation);

}  // namespace berth
