#pragma once

#include <map>
#include <string>

#include "queue/engines/torque/snapshot.hpp"

namespace berth::torque {

// Jobs whose start was refused, or that a node sent back. Each rests twice as long as the time before, so
// that it neither spins nor holds up the others.
class Setbacks {
 public:
  void add(const Job& job, const std::string& cause, Time now);
  // Finds the jobs that have come back, and forgets those that have gone.
  void follow(const Survey& survey, Time now);

  // Of the jobs that rest now.
  std::map<JobKey, std::string> reasons(Time now) const;
  Time next_end(Time now) const;

 private:
  struct Setback {
    Seconds rest{1};
    Time until;
    std::string cause;
    std::int64_t starts = 0;
  };
  std::map<JobKey, Setback> setbacks_;
};

}  // namespace berth::torque
