#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "base/time.hpp"
#include "maui_policy/schedule/global_resources.hpp"

namespace berth {

class Schedule;

// Keeps the equivalence classes in order of an upper bound on their first job's priority, so that a cycle can
// find the highest priorities without working out that of every class. Fair share and XFACTORWEIGHT make
// thousands.
//
// A bound is the priority that the job will have at some time ahead, the horizon. To that, a reader must add
// how far fair share can have raised any priority since. All bounds are renewed when the horizon passes, or
// when they have grown so loose that readers have looked at as many classes as a renewal would.
class ClassRanking {
 public:
  // A class's bound, and a number that no other class has.
  using Rank = std::pair<double, std::uint64_t>;
  // Each class's first job, from the highest bound down.
  using Ranks = std::map<Rank, JobKey, std::greater<>>;

  // These three tell the ranking of a change to a class. Each class keeps the Rank that it is given here and
  // by renew(). When a job leaves the front of a class, the class's bound still holds, and its Rank does not
  // change.
  Rank add(JobKey first_job);
  void replace_first(const Rank& rank, JobKey first_job);
  void remove(const Rank& rank);

  // Call this before each cycle. `set_rank` gets the first job of each class whose Rank has changed.
  void renew(const Schedule& schedule, Time now, const std::function<void(JobKey, Rank)>& set_rank);

  const Ranks& ranks() const { return ranks_; }
  // What to add to a Rank's bound at that time. It is infinite if the bounds do not hold then.
  double slack(const Schedule& schedule, Time now) const;
  void count_visit() const { ++visits_; }

 private:
  Ranks ranks_;
  // The classes whose bound is worth working out again.
  std::set<Rank> loose_;
  std::uint64_t next_number_ = 0;
  Time horizon_ = Time::min();
  Seconds look_ahead_ = std::chrono::minutes(1);
  // This only times the renewals, and changes no answer.
  mutable std::size_t visits_ = 0;
};

}  // namespace berth
