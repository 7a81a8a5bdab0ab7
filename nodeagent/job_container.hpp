#pragma once

#include <memory>
#include <optional>

#include "base/time.hpp"
#include "nodeagent/cgroup.hpp"
#include "nodeagent/job_cgroup.hpp"

namespace berth {

// What all of a job's processes have used so far, as in Torque's resources_used. The sizes are peaks.
struct ResourceUse {
  Seconds cpu_time{};
  // A page that several processes share counts once. Pages of mapped files do not count, because the kernel
  // can drop them whenever it needs the room.
  Bytes memory;
  Bytes virtual_memory;

  bool operator==(const ResourceUse&) const = default;
};

// Starts a job's processes, measures them, and tells when they have passed their memory limit. The job is
// all the descendants of this process, which must adopt orphans; see base/process_tree.hpp.
//
// Every job is measured by sampling /proc. A job with a limit also gets a cgroup where that is allowed, and
// then cannot pass the limit even between two samples.
class JobContainer {
 public:
  // `assigned` is a cgroup that root has made for the job, with its limits set.
  explicit JobContainer(std::optional<Bytes> memory_limit, std::optional<JobCgroup> assigned = {})
      : memory_limit_(memory_limit), assigned_(std::move(assigned)) {}

  pid_t start(Command command);
  // Sends the signal to all of the job's processes.
  void signal(int number) const;
  // Takes a sample.
  const ResourceUse& measure();
  // Stops measuring, and removes the cgroup. Every process of the job must have been reaped.
  const ResourceUse& finish();

  const std::optional<Bytes>& memory_limit() const { return memory_limit_; }
  // A sample has found the job above its limit. It is for the caller to end the job.
  bool is_over_limit() const { return memory_limit_ && use_.memory > *memory_limit_; }
  bool was_killed_at_limit() const;

 private:
  std::optional<Bytes> memory_limit_;
  std::optional<JobCgroup> assigned_;
  std::unique_ptr<MemoryCgroup> cgroup_;
  ResourceUse use_;
};

}  // namespace berth
