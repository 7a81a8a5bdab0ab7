#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "base/forked_task.hpp"
#include "launch/protocol/messages.hpp"

// launch/node/stacks/ reads the stacks of a node's ranks, when mpirun sends StackRequest.
//
// The work is done in a forked copy of the node launcher, so that neither a hung file system nor a crash in
// libdw can harm the launcher. That copy takes this path:
//  1. tracing.hpp stops all the ranks. That frees the CPUs, and shows the ranks at about one moment.
//  2. unwinder.hpp loads libdw (libdw.hpp) and unwinds each thread, and symbols.hpp names the frames.
//     call_site.hpp finds the library functions that a tail call has taken off the stack.
//  3. stack_text.hpp leaves out what is not the user's, and makes the text.
//  4. The copy exits, and the ranks go on.
//
// The copy is no ancestor of the ranks. So under Yama it can trace only those that have let it in, which
// runtime/bootstrap/crash_handler.cpp does in MPI_Init.
namespace berth::launch {

struct RankProcess {
  int rank = 0;
  pid_t pid = 0;
};

class StackReader {
 public:
  // Calls `done` once, within Stacks::time_limit. If time runs short, the first ranks of the list are read.
  // The object must last as long as the loop runs.
  StackReader(EventLoop& loop, std::vector<RankProcess> ranks, std::function<void(const Stacks&)> done);

  bool is_done() const { return !done_; }

 private:
  void finish(const Stacks& stacks);

  std::vector<RankProcess> ranks_;
  std::function<void(const Stacks&)> done_;
  std::optional<ForkedTask> task_;
};

}  // namespace berth::launch
