#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "maui_policy/reservation.hpp"
#include "resources/consumables.hpp"

namespace berth {

// The number by which an engine identifies a job. Of two jobs with equal priority and age, the one with the
// lower key goes first.
using JobKey = std::int64_t;

// Records which jobs have how much of the resources that belong to no node, such as licences, and when.
class GlobalResources {
 public:
  struct Use {
    TimeSpan span;
    // If this is false, the use is part of a job reservation.
    bool running;
    Consumables amounts;
  };

  struct Query {
    TimeSpan span;
    Time now;
    // This job's own reservation does not count.
    JobKey job;
    bool counts_reservations;
  };

  void add(JobKey job, Use use);
  void remove(JobKey job);

  // Whether other jobs never have more than `limit` of the resource during the query's span.
  bool stays_within(std::string_view resource, std::int64_t limit, const Query& query) const;
  // How much the running jobs have.
  std::int64_t in_use(std::string_view resource) const { return in_use_[resource]; }
  // The running jobs that have some of the resource, or the jobs for which some is reserved.
  std::vector<JobKey> holders_of(std::string_view resource, bool running) const;

 private:
  std::map<JobKey, Use> running_;
  std::map<JobKey, Use> reserved_;
  Consumables in_use_;
};

}  // namespace berth
