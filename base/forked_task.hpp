#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/connection.hpp"
#include "base/process_tree.hpp"

namespace berth {

// Runs a long computation in a forked copy of this process, which must have one thread and must reap its
// children. The copy sees the memory as it was at the fork. It has no descriptor but standard error, so it
// holds none of this process's locks, and it must not use a Database or the event loop.
class ForkedTask {
 public:
  // `work` returns one framed message. `done` is called once, with that message's encoding, or with nothing
  // if the copy has died. It may destroy this object.
  ForkedTask(EventLoop& loop, const std::function<std::string()>& work,
             const std::function<void(std::optional<std::string_view>)>& done);
  ForkedTask(const ForkedTask&) = delete;
  ForkedTask& operator=(const ForkedTask&) = delete;
  // Kills the copy if it still runs.
  ~ForkedTask();

 private:
  ProcessIdentity child_;
  std::optional<Connection> result_;
};

}  // namespace berth
