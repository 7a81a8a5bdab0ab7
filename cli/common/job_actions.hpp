#pragma once

#include <functional>
#include <string>

#include "cli/common/command_line.hpp"
#include "queue/engine.hpp"

namespace berth::cli {

inline constexpr Option members_option{"array,t", "RANGE", "only these members of an array, as 1-10,15"};

// The job, with any members that this option names.
inline Selection selection(const std::string& id, const CommandLine& line) {
  return {id, line.value("array").value_or("")};
}

// Reports each refusal and goes on, as Torque's commands do. Gives the last one's exit status, or 0.
int for_each_operand(std::string_view program, const Arguments& operands,
                     const std::function<void(const std::string&)>& act);

// Deletes every job that waits or runs, and gives their ids.
Arguments cancel_all(Engine& engine, Seconds grace);

}  // namespace berth::cli
