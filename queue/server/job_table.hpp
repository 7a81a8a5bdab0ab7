#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "queue/engines/embedded/store.hpp"
#include "queue/job_scheduling.hpp"

namespace berth::embedded {

// Keeps the stored jobs and the schedule in step. Every change is on disk before the schedule hears of it.
// It also counts arrays' members, and frees or deletes the jobs that depend on others.
class Roster {
 public:
  // Takes in the stored jobs. It deletes none until `settle_dependencies`.
  Roster(Store& store, Site site, std::function<void(const Job&)> job_ended);
  void settle_dependencies();

  const Site& site() const { return site_; }
  Schedule& schedule() { return schedule_; }
  const std::map<JobKey, Job>& running() const { return running_; }
  std::size_t waiting_count() const { return waiting_; }
  bool awaits_others(JobNumber number) const { return blocked_.contains(number); }

  // The server's name may be left out, cut short by qstat's columns, or given with its domain.
  std::optional<Job> find(const std::string& id) const;
  Job job(JobKey key) const { return store_.job(key).value(); }
  // The jobs that stand for this one: an array's members, or else itself.
  std::vector<Job> expand(const Job& job) const;
  std::vector<Dependency> unmet_dependencies(const Job& job) const;
  Applicant applicant(const Job& job) const;

  // Saves jobs that are new, or whose attributes have changed. `first` runs in the same transaction.
  void file(const std::vector<Job>& jobs, const std::function<void()>& first = {});
  // The schedule has it as running already.
  void record_start(const Job& job, const ProcessIdentity& shepherd);
  // For a job whose script never began.
  void record_return(Job job);
  // `once_saved` runs when the ends are on disk, and before anything else hears of them.
  void record_ends(std::vector<Job> jobs, std::function<void()> once_saved = {});
  // Tells the schedule afresh about a job that is stored as it is.
  void reschedule(const Job& job, Time not_before = {});

 private:
  void admit(const Job& job, Time not_before = {});
  // Saves the jobs and the counts of their arrays. Gives the jobs, and the arrays that ended with them.
  std::vector<Job> save_progress(std::vector<Job> jobs, const std::function<void()>& also = {});
  void note_dependencies(const Job& job);
  // Adds the jobs that can now never run to `doomed`.
  void settle(JobNumber number, std::vector<Job>& doomed);
  void settle_dependents_of(JobNumber target, std::vector<Job>& doomed);

  Store& store_;
  Site site_;
  NodeNames node_names_;
  Schedule schedule_;
  std::function<void(const Job&)> job_ended_;
  std::map<JobKey, Job> running_;
  std::size_t waiting_ = 0;
  std::set<JobNumber> blocked_;
  std::map<JobNumber, std::set<JobNumber>> dependents_;
};

// A job that did not start, as it is stored once it has been deleted.
Job deleted(Job job, const std::string& comment);

}  // namespace berth::embedded
