#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"

// Finds and kills a job's processes, without cgroups. There are three ways, for three kinds of caller:
//  - A living ancestor, such as a node launcher, adopts orphans and kills its descendants.
//  - The embedded queue finds what a killed shepherd has left by a mark, which is an
//    inherited resource limit.
//  - An epilogue is no ancestor of the job. It finds the processes by a tag, which is
//    an environment variable.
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
// A zombie does not count as alive.
bool is_alive(const ProcessIdentity& process);

// The CPU time of a process, with that of the children that it has reaped. It is zero if the process is gone.
std::chrono::milliseconds cpu_time_of(pid_t pid);
// This is true from a vfork until the exec that follows it.
bool shares_memory_with_parent(pid_t pid);

// A descriptor that becomes readable when the process may have ended. It is empty if the process has
// already ended. On a kernel without pidfds the descriptor is only a timer, so the caller must ask again
// until it gets an empty one.
Fd watch_process(const ProcessIdentity& process);
// Waits for the process to end. The process need not be a child, and is not reaped.
void await_end(const ProcessIdentity& process, std::optional<std::chrono::milliseconds> timeout = {});
void signal_process(const ProcessIdentity& process, int signal);

// Gives this process a mark that all its descendants inherit. They keep it through setsid, `env -i` and the
// loss of their parent, so they can be found after this process has been killed.
void mark_descendants();
void drop_inherited_mark();
// Kills the processes that bear the mark of `leader`, or are left in the session that it led. It waits up to
// two seconds for them to end.
void end_marked_processes(const ProcessIdentity& leader);

// Kills the user's processes that were started with the NAME=VALUE `tag` in their environment, and their
// descendants, but not this process or its ancestors. It calls `before` with each batch that it is about to
// kill, and waits up to two seconds for them to end.
void end_tagged_processes(uid_t user, const std::string& tag,
                          const std::function<void(const std::vector<pid_t>&)>& before);

// From now on, descendants that lose their parent become this process's children.
void adopt_orphans();
// Each comes after its parent.
std::vector<pid_t> descendants();
void signal_descendants(int signal);
// Kills and reaps all of this process's descendants.
void end_descendants();

}  // namespace berth
