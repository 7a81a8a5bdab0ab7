#include "nodeagent/job_step.hpp"

#include <fcntl.h>

#include "base/error.hpp"

namespace berth {
namespace {

// The file's bytes stand for: a mutex, each of the job's slots, and each of its contexts.
constexpr off_t mutex_byte = 0;
constexpr off_t first_slot_byte = 1;
constexpr off_t first_context_byte = first_slot_byte + most_slots_per_node.count;

bool set_lock(const Fd& file, off_t byte, short type, int command = F_OFD_SETLK) {
  const struct flock range { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
  return TEMP_FAILURE_RETRY(::fcntl(file.get(), command, &range)) == 0;
}

// Locks all that are free, and gives their numbers.
std::vector<std::int64_t> lock_free_bytes(const Fd& file, off_t first, std::int64_t count) {
  std::vector<std::int64_t> taken;
  for (std::int64_t number = 0; number < count; ++number) {
    if (set_lock(file, first + number, F_WRLCK)) taken.push_back(number);
  }
  return taken;
}

void keep_only(const Fd& file, off_t first, std::vector<std::int64_t>& taken, std::int64_t count) {
  for (; std::ssize(taken) > count; taken.pop_back()) set_lock(file, first + taken.back(), F_UNLCK);
}

}  // namespace

std::optional<JobStep> start_job_step(const Grant& job, const Claim& claim) {
  if (job.family == nullptr) return JobStep{job};
  const Slots sharers = ranks_on_a_context(*job.family, claim);
  const Contexts need{divide_rounding_up(claim.ranks.count, sharers.count)};
  const Contexts granted = total(job.contexts);
  if (claim.needs_fabric && need > granted) throw too_few_contexts(claim, need, granted);

  JobStep step{job, Fd(::open((job.tempdir / ".berth-steps").c_str(),
                              O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600))};
  // A job that has removed or locked its own directory can still run one mpirun at a time.
  if (!step.locks) return step;
  set_lock(step.locks, mutex_byte, F_WRLCK, F_OFD_SETLKW);
  auto slots = lock_free_bytes(step.locks, first_slot_byte, job.claim.ranks.count);
  auto contexts = lock_free_bytes(step.locks, first_context_byte, granted.count);
  const Contexts due = contexts_due({claim.ranks, false, job.claim.needs_fabric},
                                    {sharers, granted, Contexts{std::ssize(contexts)}, job.claim.ranks,
                                     std::max(claim.ranks, Slots{std::ssize(slots)})});
  if (claim.needs_fabric && due == Contexts{}) return std::nullopt;
  keep_only(step.locks, first_slot_byte, slots, claim.ranks.count);
  keep_only(step.locks, first_context_byte, contexts, due.count);
  set_lock(step.locks, mutex_byte, F_UNLCK);

  std::vector<int> unit_of;
  for (const auto& [unit, count] : job.contexts)
    unit_of.insert(unit_of.end(), static_cast<std::size_t>(count.count), unit);
  step.grant.contexts.clear();
  for (const std::int64_t context : contexts)
    step.grant.contexts[unit_of[static_cast<std::size_t>(context)]] += Contexts{1};
  return step;
}

}  // namespace berth
