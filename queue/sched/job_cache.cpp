#include "queue/sched/job_cache.hpp"

#include "base/text.hpp"

namespace berth::torque {
namespace {

constexpr Seconds longest_reuse{30};

// The names that a queue's state_count has for the states. It counts a suspended job as running.
std::string_view counted_as(const TorqueJob& reported) {
  switch (reported.job.state) {
    case JobState::queued: return "Queued";
    case JobState::held: return "Held";
    case JobState::waiting: return "Waiting";
    case JobState::complete: return "Complete";
    default: return "Running";
  }
}

}  // namespace

std::vector<TorqueJob> JobCache::current_jobs(const Client& server) {
  // If anything below throws, the next call reads all jobs.
  const Clock::time_point due = std::exchange(next_full_read_, {});
  if (Clock::now() < due && read_changes(server)) {
    next_full_read_ = due;
  } else {
    read_all(server);
    next_full_read_ = Clock::now() + longest_reuse;
  }
  changed_.clear();
  std::vector<TorqueJob> jobs;
  jobs.reserve(jobs_.size());
  for (const auto& [id, job] : jobs_) jobs.push_back(job);
  return jobs;
}

// Returns false if the result cannot be trusted.
bool JobCache::read_changes(const Client& server) {
  try {
    for (const std::string& job : changed_) take(server.jobs(job).at(0));
    // A job that is submitted between the two calls makes the counts differ, so a second try is worth its
    // cost.
    for (int tries = 0; tries < 2; ++tries) {
      for (const Status& status : server.jobs_modified_since(last_modified_ - Seconds(1))) take(status);
      if (agrees_with(server.queues())) return true;
    }
  } catch (const Refused&) {
    // A changed job has gone, or this server cannot select by mtime.
  }
  return false;
}

void JobCache::read_all(const Client& server) {
  jobs_.clear();
  last_modified_ = {};
  for (const Status& status : server.jobs()) take(status);
}

void JobCache::take(const Status& status) {
  auto reported = read_job(status);
  if (!reported) return;
  last_modified_ = std::max(last_modified_, reported->modified);
  const JobKey key = reported->job.key;
  jobs_.insert_or_assign(key, *std::move(reported));
}

bool JobCache::agrees_with(const std::vector<Status>& queues) const {
  std::map<std::pair<std::string_view, std::string_view>, std::int64_t> differences;
  for (const auto& [key, reported] : jobs_) ++differences[{reported.job.queue, counted_as(reported)}];
  for (const Status& queue : queues) {
    if (is_routing_queue(queue)) continue;
    // "Transit:0 Queued:12 Held:0 Waiting:0 Running:3 Exiting:0 Complete:0"
    for (const std::string_view count : words(queue["state_count"])) {
      const auto halves = split(count, ':');
      const std::string_view state = halves[0] == "Exiting"   ? "Running"
                                     : halves[0] == "Transit" ? "Waiting"
                                                              : halves[0];
      differences[{queue.name, state}] -= parse_integer(halves.back()).value_or(0);
    }
  }
  return std::ranges::all_of(differences, [](const auto& difference) { return difference.second == 0; });
}

}  // namespace berth::torque
