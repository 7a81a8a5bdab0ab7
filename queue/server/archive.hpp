#pragma once

#include "queue/engines/embedded/home.hpp"
#include "queue/engines/embedded/store.hpp"
#include "queue/server/job_table.hpp"

namespace berth::embedded {

// How long an ended job stays in the database, unless fair share still counts it or another job depends on
// it.
inline constexpr Seconds kept_after_end = std::chrono::days(90);

// Moves some of the jobs that are older than that to the accounting logs, where `berth usage` and tracejob
// still find them. A job leaves the database only when its records are safe on disk.
class Archiver {
 public:
  // Returns true if there may be more to move. A call does so little that it holds up no client.
  bool move_some(const Home& home, Store& store, const JobTable& job_table, Time now);

 private:
  // The last job that the current pass has looked at.
  JobKey position_ = 0;
};

}  // namespace berth::embedded
