#pragma once

#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "maui_policy/schedule/class_ranking.hpp"
#include "maui_policy/schedule/request_cache.hpp"
#include "maui_policy/schedule/timeline.hpp"
#include "maui_policy/schedule/usage_tracker.hpp"

namespace berth {

// The part of a job that decides whether it fits. Two jobs with equal keys and equal walltimes find the same
// slots available on every node, so backfill need not try the second after the first has failed.
struct FitKey {
  std::shared_ptr<const SharedRequest> shared;
  // This is 0 for every job until some node or job is SINGLEUSER, because only then does the user matter.
  UserId user = 0;
  // The job's affinity to each of the timeline's reservations.
  std::vector<ReservationAffinity> affinities;

  friend auto operator<=>(const FitKey&, const FitKey&) = default;
};

// The part of a job that decides whether it fits, which limits it counts against, and how its priority grows.
// Among jobs with equal keys, an older job never has a lower priority than a younger one.
struct EquivalenceKey {
  FitKey fit_key;
  UsageIds usage_ids;
  // What qsub -p and setspri -r add to the job's priority.
  int added_priority = 0;
  // What setspri has set, which puts the job ahead of all others. 0 is none.
  int system_priority = 0;
  JobFlags flags;
  bool has_idle_limits = false;
  // This is set only if walltime affects the order of jobs, as with XFACTORWEIGHT, or counts against a limit.
  // Otherwise it is zero.
  Seconds walltime{};
  // This is set only if a negative weight can make priority fall with age. Otherwise it is zero.
  Time eligible;

  const ResolvedRequest& resolved() const { return fit_key.shared->resolved; }

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
  friend auto operator<=>(const EquivalenceKey&, const EquivalenceKey&) = default;
  // This finds all the classes that have one FitKey.
  friend auto operator<=>(const EquivalenceKey& key, const FitKey& other) { return key.fit_key <=> other; }
};

// A job's place within its equivalence class, in which the oldest job comes first.
struct QueuePosition {
  Time eligible;
  JobKey job = 0;
  Seconds walltime{};
  // Of two jobs of one age, the one with the lower rank is first. It is the job's key unless qorder was used.
  JobKey rank = 0;

  friend bool operator<(const QueuePosition& a, const QueuePosition& b) {
    return std::tie(a.eligible, a.rank, a.job) < std::tie(b.eligible, b.rank, b.job);
  }
};

// The eligible jobs that have one EquivalenceKey, and so differ only in age and walltime. PBS Pro's scheduler
// has the same idea. A cycle looks only at the first job of each class until that job starts, and backfill
// skips the jobs that are too long without visiting them. So a cycle's cost grows with the number of classes,
// and not with the number of jobs.
class EquivalenceClass {
 public:
  void add(const QueuePosition& position) { positions_.insert(position); }
  void remove(const QueuePosition& position) { positions_.erase(position); }
  bool empty() const { return positions_.empty(); }
  const QueuePosition& front() const { return *positions_.begin(); }

  Seconds shortest_walltime() const { return positions_.node_begin().get_metadata(); }
  // The first job after `after` whose walltime is at most `longest`. This takes logarithmic time.
  std::optional<QueuePosition> next(const QueuePosition& after, Seconds longest) const {
    return search(positions_.node_begin(), after, longest);
  }

  ClassRanking::Rank rank;

 private:
  template <class ConstNode, class Subtree, class Compare, class Allocator>
  // Keeps the shortest walltime of each subtree in its root. The member names are those that pb_ds requires.
  struct KeepShortest {
    using metadata_type = Seconds;

    void operator()(Subtree node, ConstNode none) const {
      Seconds shortest = (*node)->walltime;
      for (const ConstNode child : {node.get_l_child(), node.get_r_child()}) {
        if (child != none) shortest = std::min(shortest, child.get_metadata());
      }
      const_cast<Seconds&>(node.get_metadata()) = shortest;
    }
  };
  using Tree = __gnu_pbds::tree<QueuePosition, __gnu_pbds::null_type, std::less<>, __gnu_pbds::rb_tree_tag,
                                KeepShortest>;

  std::optional<QueuePosition> search(Tree::node_const_iterator node, const QueuePosition& after,
                                      Seconds longest) const {
    if (node == positions_.node_end() || node.get_metadata() > longest) return std::nullopt;
    if (const QueuePosition& here = **node; after < here) {
      if (const auto earlier = search(node.get_l_child(), after, longest)) return earlier;
      if (here.walltime <= longest) return here;
    }
    return search(node.get_r_child(), after, longest);
  }

  Tree positions_;
};

}  // namespace berth
