#pragma once

#include <compare>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "queue/job_query.hpp"

namespace berth::embedded {

// How long a complete job stays in the listing: Torque's default keep_completed.
inline constexpr Seconds listed_after_end{300};

// The state that a listing shows. `blocked` says whether the job waits for a dependency.
JobState listed_state(const Job& job, bool blocked, Time now);

// Keeps the key, owner, queue and state of every listed job in memory. With it, the server counts jobs
// without visiting them, and a listing reads only the records that it returns.
class JobIndex {
 public:
  // What the jobs that are counted together have in common.
  struct Category {
    std::string owner;
    std::string queue;
    JobState state = JobState::queued;
    // This is set if the state already tells why the jobs wait: "hold", "dependency" or "start_time".
    std::string rule;
    // The index does not follow the state of a whole array until that is complete.
    bool whole_array = false;

    // NOLINTNEXTLINE(readability-implicit-bool-conversion): it is in the code that the compiler writes.
    friend auto operator<=>(const Category&, const Category&) = default;
  };
  // Queued jobs that ask for the same resources with the same credentials, and so wait for the same reason.
  // The key is a text that is made of those attributes.
  using JobsByRequest = std::map<std::string, std::set<JobKey>>;
  struct Members {
    std::int64_t count = 0;
    // This is filled only for jobs that are queued, or that wait for their start time.
    JobsByRequest by_request;
  };
  using Categories = std::map<Category, Members>;

  // Takes note of a job that is new or has changed.
  void update(const Job& job, bool blocked, Time now);
  // Moves the jobs whose start time has come, and drops those that have been complete for long enough.
  void advance(Time now);

  const Categories& categories() const { return categories_; }

  // One step of a search in order of keys.
  struct Step {
    // The next step goes on after this key.
    JobKey key = 0;
    // The query may select the job with that key. If not, the step has given up, to keep its cost low.
    bool found = false;
  };
  // Looks for the next job after `after` that has one of the query's owners and states. It returns nothing
  // if there is none. The query's `id`, `after` and `limit` are the caller's business.
  std::optional<Step> next(const JobQuery& query, JobKey after) const;
  // The first member of the array that has yet to start.
  std::optional<JobKey> first_waiting_member(JobNumber array) const;

 private:
  struct Entry {
    Categories::iterator category;
    std::optional<JobsByRequest::iterator> request;
    // When the entry changes by itself, or `forever`.
    Time due = forever;
  };

  void insert(JobKey key, const Category& category, const std::string& request, Time due);
  void erase(JobKey key);

  std::map<JobKey, Entry> entries_;
  Categories categories_;
  std::set<std::pair<Time, JobKey>> due_;
};

}  // namespace berth::embedded
