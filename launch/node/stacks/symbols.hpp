#pragma once

#include <elfutils/libdwfl.h>

#include <vector>

#include "launch/node/stacks/frame.hpp"

namespace berth::launch {

// Names the calls at one address of a module: the inlined ones, innermost first, and then the function that
// holds them. There is always at least one frame.
std::vector<Frame> frames_at(Dwfl_Module* module, Dwarf_Addr address);

}  // namespace berth::launch
