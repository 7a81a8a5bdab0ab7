#pragma once

#include <vector>

#include "base/fd.hpp"
#include "base/process_tree.hpp"
#include "nodeagent/grant.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/job.hpp"
#include "queue/server/starter_link.hpp"

// The server's part in the start of a shepherd (shepherd.hpp), and in the cleanup after one.
namespace berth::embedded {

// A shepherd that has been started, but does not run the script until begin() is called. If `start_socket`
// closes first, the shepherd exits.
struct WaitingShepherd {
  ProcessIdentity process;
  Fd start_socket;

  void begin() const;
};

// `grants` has one for each of the job's hosts. The shepherd keeps `pinned_cores` open, unless it is empty.
// Only the shared queue has a `starter`.
WaitingShepherd start_shepherd(const Home& home, const Job& job, JobSpec spec, std::vector<Grant> grants,
                               const Fd& pinned_cores, const std::optional<StarterLink>& starter);

// The tempdirs that a job of the shared queue was given. After a reboot, the ledgers no longer know them.
std::vector<std::string> tempdirs_in_spool(const Home& home, const Job& job);

}  // namespace berth::embedded
