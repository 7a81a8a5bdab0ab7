#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace berth::launch {

// One call on a thread's stack. An inlined call has a frame of its own.
struct Frame {
  // The name is demangled. It is empty if the file has no symbol for the address.
  std::string function;
  // "solver.c:12", or an empty string if there is no debug information.
  std::string source;
  // The path of the program or the shared library, and the address's offset from its start.
  std::string object;
  std::uint64_t offset = 0;
  // True for the frame that the kernel puts between a signal handler and the code that it interrupted.
  bool is_signal_trampoline = false;
};

struct ThreadStack {
  // The innermost call comes first.
  std::vector<Frame> frames;
  // True if the stack is deeper than the frames that were read.
  bool is_truncated = false;
};

}  // namespace berth::launch
