#pragma once

#include <vector>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// Visits the waiting jobs, the highest priority first. Jobs may start meanwhile, but none may be added.
class Walk {
 public:
  // For backfill, it leaves out jobs larger than all the free room, and BESTFIT puts the largest first.
  enum class Purpose { priority, backfill };

  Walk(const Schedule& schedule, Time now, Purpose purpose);

  bool done() const { return heads_.empty(); }
  const Turn& turn() const { return heads_.front().turn; }
  // Goes on. Jobs like this one are skipped from now on if their walltime is above `longest`.
  void next(Seconds longest = no_walltime);

 private:
  struct Head {
    double size;
    double priority;
    Turn turn;
    Seconds longest;

    bool operator<(const Head& other) const {
      return std::tie(size, priority, other.turn) < std::tie(other.size, other.priority, turn);
    }
  };

  Head head(const Profile& profile, const Turn& turn, Seconds longest) const;

  const Schedule& schedule_;
  Time now_;
  bool largest_first_;
  // A heap, with one job from each line.
  std::vector<Head> heads_;
};

}  // namespace berth
