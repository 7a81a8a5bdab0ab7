#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/fd.hpp"

namespace berth {

// Names one process for ever, although process ids are reused.
struct ProcessIdentity {
  pid_t pid = 0;
  std::int64_t start_tick = 0;
  std::string boot;

  bool operator==(const ProcessIdentity&) const = default;
};

const std::string& this_boot();
ProcessIdentity identify(pid_t pid);
// A zombie is not.
bool is_alive(const ProcessIdentity& process);

// A descriptor that becomes readable when the process ends. Empty if it is gone already.
Fd open_process(const ProcessIdentity& process);
void signal_process(const ProcessIdentity& process, int signal);

// Gives this process a mark that all its descendants inherit. They keep it through setsid, `env -i` and the
// loss of their parent, so they can be found after this process has been killed.
void mark_descendants();
void drop_inherited_mark();
// Kills whatever bears the mark of `leader`, or is left in the session that it led. Waits a little for the
// end.
void end_orphans_of(const ProcessIdentity& leader);

// Kills the user's processes that were started with this NAME=VALUE in their environment, and their
// descendants, but not this process or its ancestors. `before` sees them first. Waits a little for their end.
void end_tagged_processes(uid_t user, const std::string& tag,
                          const std::function<void(const std::vector<pid_t>&)>& before);

// From now on, descendants that lose their parent become this process's children.
void adopt_orphans();
std::vector<pid_t> descendants();
void signal_descendants(int signal);
// Kills and reaps them all.
void end_descendants();

}  // namespace berth
