#pragma once

#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "nodeagent/gpu.hpp"

namespace berth {

// Tells the other queues on this machine, whoever runs them, which cores a job is pinned to, and which
// GPUs it has.
//
// Users share no ledger and cannot trust each other's files. So a pinned core is a read lock on that core's
// byte of a file in sysfs: every user can take one, nobody can replace the file, and the kernel drops the
// lock with its holder. The locks are only advice on where to pin. A user who took them all would make other
// jobs run unpinned, and could not make them wait. GPUs are locked in the same way, at later bytes of that
// file, and a job shares one only if there is no other. So are the CPUs to which an mpirun has bound its
// ranks, which other mpiruns then avoid.
class PinnedCores {
 public:
  PinnedCores();

  // Those of the cores to which no other job is pinned. None, if the machine has no way to tell.
  std::vector<CoreId> unpinned(std::vector<CoreId> cores) const;
  // False if another job is pinned to any of them too.
  bool pin(const std::vector<CoreId>& cores) const;

  // Sets Gpu::is_in_use of each.
  void mark_used(std::vector<Gpu>& gpus) const;
  // Takes all of them. False if another job has taken one since mark_used found it free.
  bool take(const std::vector<Gpu>& gpus) const;

  // Calls `choose` with those of the CPUs that other mpiruns have reserved, and reserves the ones that it
  // returns. mpiruns that start at the same moment take turns.
  void reserve_for_ranks(const std::set<int>& cpus,
                         const std::function<std::set<int>(const std::set<int>&)>& choose) const;

  // The cores and GPUs count as this job's until every copy of this descriptor has closed.
  Fd release() { return std::move(locks_); }

 private:
  Fd locks_;
};

}  // namespace berth
