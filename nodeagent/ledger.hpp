#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string_view>

#include "base/database.hpp"
#include "base/process_tree.hpp"
#include "base/time.hpp"
#include "nodeagent/grant.hpp"
#include "tempdirs/shared_memory.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth {

// Whose a grant is, and for how long.
struct Lease {
  Owner owner;
  FileTime began;
  // The process with which the grant lapses. Its pid is 0 if there is none, but its boot id is always set, so
  // that a grant lapses at a reboot.
  ProcessIdentity holder;
  // When the grant lapses, in seconds since boot. Zero means never.
  Seconds expires{};
  // A release has begun. If that call is killed, the next Agent::reap() finishes it.
  bool ending = false;
};

// One node's record of which job holds which cores and contexts.
class Ledger {
 public:
  explicit Ledger(const std::filesystem::path& file);

  // Begins a transaction, so that nobody writes between a read and the write that depends on it.
  Transaction lock() { return Transaction(database_); }

  // The cores of the `suspended` jobs count as free.
  NodeUsage node_usage(const std::set<std::string>& suspended = {});
  std::vector<std::string> jobs();
  std::optional<Grant> find(std::string_view job);
  // `seen` is what the grant was planned against.
  void record(std::string_view job, const Grant& grant, const NodeUsage& seen);
  std::map<std::string, Lease, std::less<>> leases();
  void save(std::string_view job, const Lease& lease);
  // Erases the grant only if it has this tempdir, so that a slow release cannot erase the job's next grant.
  void erase(std::string_view job, const std::filesystem::path& tempdir);

 private:
  Database database_;
};

}  // namespace berth
