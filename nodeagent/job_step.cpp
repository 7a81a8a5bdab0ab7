#include "nodeagent/job_step.hpp"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "base/compat/file_lock.hpp"
#include "base/error.hpp"

// The job steps of one job coordinate through byte-range locks on an empty file:
//
//   byte 0                 a mutex, held while one step chooses
//   one byte per slot      locked by the step whose rank uses that slot
//   one byte per context   locked by the step that uses that context
//
// The kernel drops a step's locks when it ends, however it ends, so nothing can be left behind.
namespace berth {
namespace {

constexpr off_t mutex_byte = 0;
constexpr off_t first_slot_byte = 1;
constexpr off_t first_context_byte = first_slot_byte + most_slots_per_node.count;

bool set_lock(const Fd& file, off_t byte, short type, compat::IfLocked if_locked = compat::IfLocked::fail) {
  const struct flock range { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
  return compat::lock_range(file.get(), range, if_locked);
}

// The slots or the contexts that this step has locked. The only way to count the free ones is to lock them,
// so a step first takes all that are free, and then gives back what it does not need.
class LockedItems {
 public:
  LockedItems(const Fd& file, off_t first_byte, std::int64_t items) : file_(file), first_byte_(first_byte) {
    for (std::int64_t item = 0; item < items; ++item) {
      if (set_lock(file_, first_byte_ + item, F_WRLCK)) indices_.push_back(item);
    }
  }

  std::int64_t count() const { return std::ssize(indices_); }
  const std::vector<std::int64_t>& indices() const { return indices_; }

  void keep_at_most(std::int64_t items) {
    for (; count() > items; indices_.pop_back()) set_lock(file_, first_byte_ + indices_.back(), F_UNLCK);
  }

 private:
  const Fd& file_;
  off_t first_byte_;
  std::vector<std::int64_t> indices_;
};

// The job's contexts are numbered from 0, unit after unit. This cuts its grant down to those with
// the given numbers.
Grant with_only_contexts(Grant grant, const std::vector<std::int64_t>& indices) {
  std::vector<int> unit_of;
  for (const auto& [unit, contexts] : grant.contexts)
    unit_of.insert(unit_of.end(), static_cast<std::size_t>(contexts.count), unit);
  grant.contexts.clear();
  for (const std::int64_t index : indices)
    grant.contexts[unit_of[static_cast<std::size_t>(index)]] += Contexts{1};
  return grant;
}

}  // namespace

std::optional<JobStep> start_job_step(const Grant& job, const Claim& claim) {
  if (job.family == nullptr) return JobStep{job};
  const Slots ranks_per_context = effective_ranks_per_context(*job.family, claim);
  const Contexts need = contexts_needed(claim.ranks, ranks_per_context);
  const Contexts granted = total(job.contexts);
  if (claim.needs_fabric && need > granted) throw too_few_contexts(claim, need, granted);

  Fd file(::open((job.tempdir / ".berth-steps").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  // A job that has removed or locked its own directory can still run one mpirun at a time.
  if (!file) return JobStep{job};

  set_lock(file, mutex_byte, F_WRLCK, compat::IfLocked::wait);
  LockedItems slots(file, first_slot_byte, job.claim.ranks.count);
  LockedItems contexts(file, first_context_byte, granted.count);
  // To the context rule, the job's grant is the node, and this step is a job on it.
  const NodeSupply supply{.ranks_per_context = ranks_per_context,
                          .usable = granted,
                          .free = Contexts{contexts.count()},
                          .cores = job.claim.ranks,
                          .free_cores = std::max(claim.ranks, Slots{slots.count()})};
  const Contexts due = contexts_due({.ranks = claim.ranks, .needs_fabric = job.claim.needs_fabric}, supply);
  // Closing the file drops all of its locks.
  if (claim.needs_fabric && due == Contexts{}) return std::nullopt;
  slots.keep_at_most(claim.ranks.count);
  contexts.keep_at_most(due.count);
  set_lock(file, mutex_byte, F_UNLCK);
  return JobStep{with_only_contexts(job, contexts.indices()), std::move(file)};
}

}  // namespace berth
