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
  // Its pid is 0 if no process holds the grant, but its boot is always given.
  ProcessIdentity holder;
  // Since that boot. Zero for never.
  Seconds expires{};
  // A release has begun.
  bool ending = false;
};

// One node's record of which job holds which cores and contexts.
class Ledger {
 public:
  explicit Ledger(const std::filesystem::path& file);

  // Keeps other writers out from a read to the write that depends on it.
  Transaction lock() { return Transaction(database_); }

  NodeUsage node_usage();
  std::vector<std::string> jobs();
  std::optional<Grant> find(std::string_view job);
  // `seen` is what the grant was planned against.
  void record(std::string_view job, const Grant& grant, const NodeUsage& seen);
  std::map<std::string, Lease, std::less<>> leases();
  void save(std::string_view job, const Lease& lease);
  // The directory tells this grant from a later one to the same job.
  void erase(std::string_view job, const std::filesystem::path& tempdir);

 private:
  Database database_;
};

}  // namespace berth
