#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/rank_record.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// An unnamed file with a RankRecord for each of a node's ranks, in which berth's library
// shows their progress.
class RankRecords {
 public:
  RankRecords(std::vector<RankSpec> tasks, bool wants_statistics);

  // The records are in the order of the tasks.
  const Fd& file() const { return file_; }

  ProgressSample sample();
  // The rank must have called MPI_Finalize.
  std::string statistics_of(std::size_t local_rank) const;
  // The process that is between MPI_Init and MPI_Finalize as this rank. It may be a wrapper's child.
  std::optional<pid_t> process_of(std::size_t local_rank) const;

 private:
  RankRecord read(std::size_t local_rank) const;

  std::vector<RankSpec> tasks_;
  Fd file_;
  std::uint64_t last_packets_ = 0;
  std::vector<std::uint64_t> old_blocked_reports_;
};

}  // namespace berth::launch
