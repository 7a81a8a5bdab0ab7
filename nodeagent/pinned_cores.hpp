#pragma once

#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "nodeagent/adapter.hpp"

namespace berth {

// Tells the other queues on this machine, whoever runs them, which cores a job is pinned to.
//
// Users share no ledger and cannot trust each other's files. So a pinned core is a read lock on that core's
// byte of a file in sysfs: every user can take one, nobody can replace the file, and the kernel drops the
// lock with its holder. The locks are only advice on where to pin. A user who took them all would make other
// jobs run unpinned, and could not make them wait.
class PinnedCores {
 public:
  PinnedCores();

  // Those of the cores to which no other job is pinned. None, if the machine has no way to tell.
  std::vector<CoreId> unpinned(std::vector<CoreId> cores) const;
  // False if another job is pinned to any of them too.
  bool pin(const std::vector<CoreId>& cores) const;

  // The cores count as pinned until every copy of this descriptor has closed.
  Fd release() { return std::move(locks_); }

 private:
  Fd locks_;
};

}  // namespace berth
