#include "queue/server/stored_jobs.hpp"

#include <map>
#include <utility>

#include "queue/server/array_progress.hpp"

namespace berth::embedded {

bool is_waiting(const Job& job) { return job.state == JobState::queued && !job.members; }

Job deleted(Job job, const std::string& comment) {
  job.state = JobState::complete;
  job.comment = comment;
  job.ended = seconds_now();
  return job;
}

void StoredJobs::load(Time since, const std::function<void(const Job&)>& visit) {
  store_.for_each_job(since, true, [&](const Job& job) {
    waiting_ += is_waiting(job) ? 1U : 0U;
    visit(job);
  });
}

std::optional<Job> StoredJobs::find(const std::string& id) const {
  const auto parsed = parse_job_id(id);
  auto job = parsed ? store_.job(parsed->key) : std::nullopt;
  if (!job) return job;
  const std::string server = parse_job_id(job->id).value().server;
  return server.starts_with(parsed->server) || parsed->server.starts_with(server + ".") ? job : std::nullopt;
}

std::vector<Job> StoredJobs::expand(const Job& job) const {
  if (!job.members) return {job};
  std::vector<Job> members;
  store_.for_each_member(number_of(job.key), [&](Job member) { members.push_back(std::move(member)); });
  return members;
}

void StoredJobs::save_attributes(const std::vector<Job>& jobs, const std::function<void()>& also) {
  const JobNumber first_new = store_.next_number();
  Transaction transaction = store_.transaction();
  if (also) also();
  for (const Job& job : jobs) store_.save(job);
  transaction.commit();
  for (const Job& job : jobs) waiting_ += is_waiting(job) && number_of(job.key) >= first_new ? 1U : 0U;
}

void StoredJobs::save_start(const Job& job, const ProcessIdentity& shepherd) {
  save_states({job}, [&] { store_.save(job.key, shepherd); });
}

std::vector<Job> StoredJobs::save_states(std::vector<Job> jobs, const std::function<void()>& also) {
  std::map<JobKey, Job> arrays;
  std::size_t waiting = waiting_;
  Transaction transaction = store_.transaction();
  for (const Job& after : jobs) {
    const Job before = job(after.key);
    waiting = waiting + (is_waiting(after) ? 1 : 0) - (is_waiting(before) ? 1 : 0);
    store_.save(after);
    if (!index_of(after.key)) continue;
    const auto [array, is_new] = arrays.try_emplace(job_key(number_of(after.key)));
    if (is_new) array->second = job(array->first);
    count_member_change(array->second, before, after);
  }
  for (const auto& [key, array] : arrays) {
    store_.save(array);
    if (array.ended) jobs.push_back(array);
  }
  if (also) also();
  transaction.commit();
  waiting_ = waiting;
  return jobs;
}

}  // namespace berth::embedded
