#pragma once

#include <optional>
#include <set>
#include <vector>

#include "launch/protocol/binding.hpp"
#include "nodeagent/grant.hpp"

namespace berth::launch {

// Binds ranks to CPUs. A child inherits its parent's CPU affinity, so the launcher confines itself to the
// job's CPUs, and then moves itself to each rank's CPUs just before it starts that rank.
class Binder {
 public:
  Binder(const Binding& binding, const std::optional<Grant>& grant, std::size_t ranks,
         LocalRankRange on_machine);

  // The number of CPUs that the ranks have together, or nothing if they have the whole machine.
  std::optional<std::size_t> cpus() const { return narrowed_ ? std::optional(all_.size()) : std::nullopt; }
  void move_to(std::size_t local_rank) const;
  void move_back() const;

 private:
  bool narrowed_;
  LocalRankRange on_machine_;
  std::set<int> all_;
  std::vector<std::set<int>> places_;
};

}  // namespace berth::launch
