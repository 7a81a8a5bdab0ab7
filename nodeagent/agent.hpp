#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.hpp"
#include "nodeagent/grant.hpp"
#include "tempdirs/shared_memory.hpp"
#include "tempdirs/tempdir.hpp"

// nodeagent/ divides one node among its jobs. A job's grant is its cores, its adapter contexts and its
// tempdir there. The agent is no daemon: an engine (the embedded queue, or a hook of Torque or Slurm) calls
// it, and all state is in the node's ledger.
//
// One job takes this path:
//  1. probe.hpp reads the node's cores and adapters into a Machine.
//  2. Agent::reserve() locks the ledger (ledger.hpp), lets plan_grant() (grant.hpp) choose from what is free,
//     records the grant, and makes the tempdir.
//  3. grant_environment.hpp turns the grant into variables for the job's processes, such as PSM's and TMPDIR.
//  4. Each mpirun in the job takes its part of the grant (job_step.hpp).
//  5. Agent::release() kills the job's processes, removes its files, and erases the grant. If nobody calls
//     it, Agent::reap() does so once the grant has lapsed.
//
// These always hold:
//  - No core or context is in two grants of one ledger, except the cores of a suspended job.
//  - A tempdir is recorded before it is made, and stays recorded until its removal has been tried.
//  - A call may be killed at any point. The ledger then has all of a change or none of it.
//
// status/ shows the grants, and checks.hpp serves `berth doctor`.
namespace berth {

class Ledger;

// BERTH_NODE, or this machine's name.
std::string this_node();

// What an engine may add to a claim.
struct ReserveOptions {
  Owner owner;
  // The grant lapses when the process `holder` ends, or after `lifetime`. A repeated reserve may set these.
  std::optional<pid_t> holder;
  std::optional<Seconds> lifetime;
  // How many contexts the scheduler has planned for the job. See plan_grant().
  std::optional<Contexts> allotted;
  Paths roots = scratch_roots();
  // The jobs that the engine has suspended. Their cores may be granted again, but not their contexts or GPUs.
  std::set<std::string> suspended_jobs;
  // The tempdir is only named. A process of the job's user makes it, because the caller is neither root nor
  // that user.
  bool only_names_tempdir = false;
};

// What an engine may know when a job ends.
struct ReleaseOptions {
  bool processes_are_gone = false;
  // Virtual nodes have a ledger each, but share /dev/shm. This gives the start of the oldest job in the other
  // ledgers. A file that was made since then may be that job's, so its age does not show it to be a leftover.
  std::function<FileTime()> others_since = FileTime::max;
  // A grant that has not lapsed is left alone.
  bool only_if_lapsed = false;
  // A process of the job's user removes the job's files, so only the grant is erased.
  bool leaves_files = false;
};

// Grants one node's cores, contexts and scratch space to jobs. Each call is a short transaction on the node's
// ledger, is safe to repeat, and finishes what a killed call left undone.
class Agent {
 public:
  Agent(const std::filesystem::path& home, std::string_view node);

  std::variant<Grant, Refusal> reserve(std::string_view job, const Claim& claim, const Machine& machine,
                                       const ReserveOptions& options = {}) const;
  std::optional<Grant> grant_of(std::string_view job) const;
  // Kills the job's processes and removes its files. If the tempdir cannot be removed this throws, but only
  // after freeing the cores and contexts.
  void release(std::string_view job, const ReleaseOptions& options = {}) const;

  // Releases the grants that have lapsed or are from before a reboot, and gives their jobs.
  std::vector<std::string> reap() const;
  // Removes the scratch directories that this ledger made and no longer names, and gives them.
  Paths sweep(const Paths& roots) const;

  std::vector<std::string> jobs() const;
  NodeUsage node_usage(const std::vector<Unit>& units) const;

  bool has_ledger() const { return ledger_ || std::filesystem::exists(ledger_file_); }

 private:
  Ledger& ledger() const;
  std::variant<Grant, Refusal> record(std::string_view job, const Claim& claim, const Machine& machine,
                                      const ReserveOptions& options) const;
  // Runs `work`. If it fails, this deletes the ballast file to free disk space, and runs it once more.
  void despite_full_disk(const std::function<void()>& work) const;

  std::filesystem::path ledger_file_;
  // Stays open, since opening and closing it costs more than a transaction.
  mutable std::shared_ptr<Ledger> ledger_;
};

}  // namespace berth
