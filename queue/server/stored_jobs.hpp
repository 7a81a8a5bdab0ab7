#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "queue/engines/embedded/store.hpp"
#include "queue/job.hpp"

namespace berth::embedded {

// Whether the job has yet to start. A whole array does not count, because its members do.
bool is_waiting(const Job& job);
// The record of a job that is deleted before it has started.
Job deleted(Job job, const std::string& comment);

// The server's view of the jobs in the database. Each change is one transaction, which also keeps the counts
// of arrays' members right.
class StoredJobs {
 public:
  explicit StoredJobs(Store& store) : store_(store) {}

  // Visits the jobs that are not complete, and those that ended at `since` or later. It must be called once,
  // before any change, because it also counts the waiting jobs.
  void load(Time since, const std::function<void(const Job&)>& visit);
  std::size_t waiting_count() const { return waiting_; }

  // The server's name in the id may be left out, cut short by qstat's columns, or given with its domain.
  std::optional<Job> find(const std::string& id) const;
  Job job(JobKey key) const { return store_.job(key).value(); }
  std::optional<JobKey> key_after(JobKey key) const { return store_.key_after(key); }
  // The members of an array, or else just the job itself.
  std::vector<Job> expand(const Job& job) const;

  // Saves jobs that are new, or whose attributes have changed. `also` runs first, in the same transaction.
  void save_attributes(const std::vector<Job>& jobs, const std::function<void()>& also);
  void save_start(const Job& job, const ProcessIdentity& shepherd);
  // Saves jobs whose state has changed. Returns them, followed by the arrays that have ended with them.
  std::vector<Job> save_states(std::vector<Job> jobs, const std::function<void()>& also = {});

 private:
  Store& store_;
  std::size_t waiting_ = 0;
};

}  // namespace berth::embedded
