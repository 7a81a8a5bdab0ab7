#pragma once

#include <functional>
#include <string>

#include "cli/common/command_line.hpp"
#include "queue/engine.hpp"

namespace berth::cli {

inline constexpr Option members_option{"array,t", "RANGE", "only these members of an array, as 1-10,15"};

// Selects the job, or only those of its members that members_option names.
inline Selection selection(const std::string& id, const CommandLine& line) {
  return {id, line.value("array").value_or("")};
}

// Calls `act` for each operand. As in Torque's commands, a refusal is reported and the others are still
// tried. Returns the exit status of the last refusal, or 0.
int for_each_operand(std::string_view program, const Arguments& operands,
                     const std::function<void(const std::string&)>& act);

// Deletes every job that waits or runs, and gives their ids.
Arguments cancel_all(JobControlEngine& engine, Seconds grace);

}  // namespace berth::cli
