#pragma once

#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Visits the eligible jobs from the highest priority down, by merging the equivalence classes. Jobs may start
// during the visit, but none may be added.
class PriorityOrder {
 public:
  // For `backfill`, most jobs that do not fit now are left out, and under BESTFIT the largest
  // job comes first. For `idle_limits`, jobs that have no such limits are left out.
  enum class Purpose { priority, backfill, idle_limits, preemptors };

  PriorityOrder(const Schedule& schedule, Time now, Purpose purpose);

  bool done() const { return heads_.empty(); }
  const QueuePosition& position() const { return heads_.front().position; }
  // Moves to the next job. From now on, the jobs of the current job's class are skipped if their walltime is
  // above `longest`.
  void next(Seconds longest = no_walltime);

 private:
  struct Head {
    double size;
    double priority;
    QueuePosition position;
    Seconds longest;

    bool operator<(const Head& other) const {
      return std::tie(size, priority, other.position) < std::tie(other.size, other.priority, position);
    }
  };

  Head head(const EquivalenceKey& equivalence_key, const QueuePosition& position, Seconds longest) const;

  void take_backfill_classes();
  Seconds longest_fitting(JobKey example) const;
  void take_next_of_class(const QueuePosition& last, Seconds longest);
  // Adds to the heap every class that might have a higher priority than the first job in it.
  void take_ranked_classes();

  const Schedule& schedule_;
  Time now_;
  bool largest_first_;
  double slack_;
  // The first class of the schedule's ranking that is not in the heap yet. It is absent if the ranking is not
  // used.
  std::optional<ClassRanking::Ranks::const_iterator> next_rank_;
  // A heap that holds the next job of each equivalence class.
  std::vector<Head> heads_;
};

}  // namespace berth
