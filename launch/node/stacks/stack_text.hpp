#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launch/node/stacks/frame.hpp"

namespace berth::launch {

// Describes one rank for its user, with a line for each call. `threads` begins with the main thread, and
// `program` is the path of the rank's executable.
//
// Of a rank that is in berth's crash handler, this shows the thread that crashed. Of any other, it shows the
// main thread and those that are in an MPI or OpenSHMEM call. It leaves out berth's frames below such a call,
// and the C library's frames that start a thread. Ranks that are at the same place get the same text.
std::string stack_text(const std::vector<ThreadStack>& threads, std::string_view program);

}  // namespace berth::launch
