#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "base/database.hpp"
#include "queue/engines/embedded/queue_config.hpp"

namespace berth::embedded {

// The queue's database. Jobs are saved within a transaction, and each commit survives a power cut.
class Store {
 public:
  using Visitor = std::function<void(Job)>;

  explicit Store(const std::filesystem::path& file);
  Transaction transaction() { return Transaction(database_); }

  std::optional<QueueConfig> config();
  void save(const QueueConfig& config);

  // Returns a job number above every one that was ever saved.
  JobNumber next_number();
  // Saving a complete job also deletes its JobSpec, which holds the script.
  void save(const Job& job);
  void save(JobNumber number, const JobSpec& spec);
  void save(JobKey key, const ProcessIdentity& shepherd);

  std::optional<Job> job(JobKey key);
  // The lowest key above this one that a job has.
  std::optional<JobKey> key_after(JobKey key);
  JobSpec spec(JobNumber number);
  ProcessIdentity shepherd(JobKey key);

  // Visits, in order of keys, the jobs that are not complete and those that ended at `since` or later.
  void for_each_job(Time since, bool with_members, const Visitor& visit);
  // The first `count` jobs that ended in the period, by their end and then by their key. Of those that ended
  // at the very start of the period, only the ones after the key count.
  std::vector<Job> ended_in(TimeSpan period, JobKey after, std::int64_t count);
  // At most `count` of the jobs that ended before that time and have a higher key than `after`, in order of
  // keys.
  std::vector<Job> ended_before(Time time, JobKey after, std::int64_t count);
  void erase(const std::vector<JobKey>& keys);
  void for_each_member(JobNumber array, const Visitor& visit);

 private:
  Database database_;
};

}  // namespace berth::embedded
