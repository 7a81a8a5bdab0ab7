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

namespace berth {

class Ledger;

// BERTH_NODE, or this machine's name.
std::string this_node();

// What an engine may add to a claim.
struct ReserveOptions {
  Owner owner;
  // The grant lapses when this process ends, or after so long. A repeated reserve may set these.
  std::optional<pid_t> holder;
  std::optional<Seconds> lifetime;
  // From a scheduler that plans ahead.
  std::optional<Contexts> allotted;
  Paths roots = scratch_roots();
};

// What an engine may know when a job ends.
struct ReleaseOptions {
  bool processes_are_gone = false;
  // When the oldest job began that shares this machine and is in another ledger.
  std::function<FileTime()> others_since = FileTime::max;
};

// Grants one node's cores, contexts and scratch space to jobs. Each call is a short transaction on the node's
// ledger, is safe to repeat, and finishes what a killed call left undone.
class Agent {
 public:
  Agent(const std::filesystem::path& home, std::string_view node);

  std::variant<Grant, Refusal> reserve(std::string_view job, const Claim& claim, const Machine& machine,
                                       const ReserveOptions& options = {}) const;
  std::optional<Grant> grant_of(std::string_view job) const;
  // Ends the job's processes and removes its files. If some resist this throws, but only after freeing the
  // cores and contexts.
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
  void despite_full_disk(const std::function<void()>& work) const;

  std::filesystem::path ledger_file_;
  // Stays open, since opening and closing it costs more than a transaction.
  mutable std::shared_ptr<Ledger> ledger_;
};

}  // namespace berth
