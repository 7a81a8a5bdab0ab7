#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "launch/node/cpu_assignment.hpp"
#include "nodeagent/grant.hpp"
#include "nodeagent/pinned_cores.hpp"

namespace berth::launch {

// The OMP_NUM_THREADS of an environment, or 1 if it has none.
std::size_t threads_asked_for(const Environment& environment);

// An mpirun that a rank has started, as MPI_Comm_spawn does, calls this. The OMP_NUM_THREADS that berth chose
// for that rank says nothing about the new ranks.
void forget_chosen_thread_count();

// Binds ranks to CPUs. A child inherits its parent's CPU affinity, so the launcher confines itself to the
// job's CPUs, and then moves itself to each rank's CPUs just before it starts that rank.
class Binder {
 public:
  // The launcher's ranks on its node.
  struct Ranks {
    std::size_t count;
    LocalRankRange on_machine;
    std::size_t threads_each = 1;
    // True if one Binder starts them all, and lasts as long as they do. It then reserves their cores. Under
    // another MPI's launcher each rank has its own Binder, and all must come to the same result, so they
    // ignore other mpiruns and bind only when asked to.
    bool has_one_binder = true;
  };

  Binder(const Binding& binding, const std::optional<Grant>& grant, const Ranks& ranks);

  // The number of CPUs that the ranks have together, or nothing if they have the whole machine.
  std::optional<std::size_t> cpus() const { return narrowed_ ? std::optional(all_.size()) : std::nullopt; }
  // Sets OMP_NUM_THREADS to the cores that each rank has, unless the user has set it.
  void add_thread_count(Environment& environment) const;
  void add_locality(std::size_t local_rank, Environment& environment) const;
  // Also reports the binding, if that was asked for.
  void move_to(std::size_t local_rank, int rank, const std::string& node) const;
  void move_back() const;

 private:
  void assign(const Binding& binding, const Ranks& ranks);

  bool narrowed_;
  bool is_reported_;
  std::set<int> all_;
  // This is empty if the ranks are not bound.
  std::vector<RankCpus> assigned_;
  std::vector<std::string> localities_;
  std::optional<std::size_t> threads_;
  PinnedCores locks_;
};

}  // namespace berth::launch
