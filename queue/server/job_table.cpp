#include "queue/server/job_table.hpp"

#include <fmt/format.h>

#include "maui_policy/admission.hpp"
#include "maui_policy/resource_list.hpp"

namespace berth::embedded {
namespace {

bool is_waiting(const Job& job) { return job.state == JobState::queued && !job.members; }

void count_change(Job& array, const Job& before, const Job& after) {
  Progress& members = array.members.value();
  for (const auto counter : {&Progress::started, &Progress::succeeded, &Progress::ended, &Progress::deleted})
    members.*counter += progress_of(after).*counter - progress_of(before).*counter;
  if (!array.started) array.started = after.started;
  array.state = members.started > members.ended - members.deleted ? JobState::running : JobState::queued;
  if (members.ended < members.total) return;
  array.state = JobState::complete;
  array.ended = after.ended;
  array.exit_status = members.succeeded == members.total ? std::optional(0) : std::nullopt;
  array.comment = fmt::format("{} of its {} jobs succeeded.", members.succeeded, members.total);
}

}  // namespace

Job deleted(Job job, const std::string& comment) {
  job.state = JobState::complete;
  job.comment = comment;
  job.ended = seconds_now();
  return job;
}

Roster::Roster(Store& store, Site site, std::function<void(const Job&)> job_ended)
    : store_(store),
      site_(std::move(site)),
      node_names_(site_.cluster),
      schedule_(site_, seconds_now(), utc_offset(seconds_now())),
      job_ended_(std::move(job_ended)) {
  const Seconds remembered = site_.policy.fair_share.memory_span();
  store_.for_each_job(remembered > Seconds{} ? seconds_now() - remembered : forever, true,
                      [this](const Job& job) {
                        waiting_ += is_waiting(job) ? 1U : 0U;
                        note_dependencies(job);
                        admit(job);
                      });
}

void Roster::settle_dependencies() {
  std::vector<Job> doomed;
  for (const JobNumber number : std::set(blocked_)) settle(number, doomed);
  record_ends(std::move(doomed));
}

std::optional<Job> Roster::find(const std::string& id) const {
  const auto parsed = parse_job_id(id);
  auto job = parsed ? store_.job(parsed->key) : std::nullopt;
  if (!job) return job;
  const std::string server = parse_job_id(job->id).value().server;
  return server.starts_with(parsed->server) || parsed->server.starts_with(server + ".") ? job : std::nullopt;
}

std::vector<Job> Roster::expand(const Job& job) const {
  if (!job.members) return {job};
  std::vector<Job> members;
  store_.for_each_member(number_of(job.key), [&](Job member) { members.push_back(std::move(member)); });
  return members;
}

std::vector<Dependency> Roster::unmet_dependencies(const Job& job) const {
  std::vector<Dependency> unmet = job.dependencies;
  std::erase_if(unmet, [this](const Dependency& each) {
    return fulfilment(each, progress_of(find(each.target).value())) == Fulfilment::met;
  });
  return unmet;
}

Applicant Roster::applicant(const Job& job) const { return applicant_of(job, site_.policy); }

// A complete job passes through the schedule only to count towards fair share.
void Roster::admit(const Job& job, Time not_before) {
  const bool kept_back = !job.holds.empty() || awaits_others(number_of(job.key)) || job.ended;
  if (job.members || (!job.started && kept_back)) return;
  Applicant facts = applicant(job);
  // The clock may have been set back since the job came.
  facts.eligible =
      std::max({std::min(facts.eligible, seconds_now()), job.not_before.value_or(Time{}), not_before});
  schedule_.enqueue(facts);
  if (!job.started) return;
  schedule_.start(job.key, *job.started, allotments_of(job, node_names_));
  if (job.ended) {
    schedule_.remove(job.key, *job.ended);
  } else {
    running_[job.key] = job;
  }
}

void Roster::reschedule(const Job& job, Time not_before) {
  // Ending it at its start takes back what it has been charged.
  schedule_.remove(job.key, job.started.value_or(seconds_now()));
  admit(job, not_before);
}

void Roster::note_dependencies(const Job& job) {
  if (index_of(job.key) || job.ended) return;
  const auto unmet = unmet_dependencies(job);
  const JobNumber number = number_of(job.key);
  blocked_.erase(number);
  if (!unmet.empty() || job.announced_dependencies > 0) blocked_.insert(number);
  for (const Dependency& each : unmet)
    dependents_[number_of(parse_job_id(each.target).value().key)].insert(number);
}

void Roster::file(const std::vector<Job>& jobs, const std::function<void()>& first) {
  const JobNumber first_new = store_.next_number();
  Transaction transaction = store_.transaction();
  if (first) first();
  for (const Job& job : jobs) store_.save(job);
  transaction.commit();

  for (const Job& job : jobs) note_dependencies(job);
  std::vector<Job> doomed;
  for (const Job& job : jobs) {
    waiting_ += is_waiting(job) && number_of(job.key) >= first_new ? 1U : 0U;
    if (!job.ended) reschedule(job);
  }
  for (const Job& job : jobs) {
    if (!index_of(job.key)) settle(number_of(job.key), doomed);
  }
  record_ends(std::move(doomed));
}

std::vector<Job> Roster::save_progress(std::vector<Job> jobs, const std::function<void()>& also) {
  std::map<JobKey, Job> arrays;
  std::size_t waiting = waiting_;
  Transaction transaction = store_.transaction();
  for (const Job& now : jobs) {
    const Job before = job(now.key);
    waiting = waiting + (is_waiting(now) ? 1 : 0) - (is_waiting(before) ? 1 : 0);
    store_.save(now);
    if (!index_of(now.key)) continue;
    const auto [array, is_new] = arrays.try_emplace(job_key(number_of(now.key)));
    if (is_new) array->second = job(array->first);
    count_change(array->second, before, now);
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

void Roster::record_start(const Job& job, const ProcessIdentity& shepherd) {
  save_progress({job}, [&] { store_.save(job.key, shepherd); });
  running_[job.key] = job;
  // A start can only free others.
  std::vector<Job> doomed;
  settle_dependents_of(number_of(job.key), doomed);
}

void Roster::record_return(Job job) {
  schedule_.remove(job.key, job.started.value());
  job.state = JobState::queued;
  job.hosts.clear();
  job.started.reset();
  save_progress({job});
  running_.erase(job.key);
  admit(job);
}

void Roster::record_ends(std::vector<Job> jobs, std::function<void()> once_saved) {
  while (!jobs.empty()) {
    const std::vector<Job> saved = save_progress(std::exchange(jobs, {}));
    if (once_saved) std::exchange(once_saved, nullptr)();
    std::set<JobNumber> numbers;
    for (const Job& job : saved) {
      schedule_.remove(job.key, job.ended.value());
      running_.erase(job.key);
      if (!index_of(job.key)) blocked_.erase(number_of(job.key));
      numbers.insert(number_of(job.key));
      job_ended_(job);
    }
    for (const JobNumber number : numbers) settle_dependents_of(number, jobs);
  }
}

void Roster::settle(JobNumber number, std::vector<Job>& doomed) {
  if (!awaits_others(number)) return;
  const Job whole = job(job_key(number));
  const auto unmet = unmet_dependencies(whole);
  const auto impossible = std::ranges::find_if(unmet, [this](const Dependency& each) {
    return fulfilment(each, progress_of(find(each.target).value())) == Fulfilment::impossible;
  });
  if (impossible == unmet.end() && (!unmet.empty() || whole.announced_dependencies > 0)) return;
  blocked_.erase(number);
  for (const Job& each : expand(whole)) {
    if (!is_waiting(each)) continue;
    if (unmet.empty()) {
      reschedule(each);
    } else {
      doomed.push_back(deleted(
          each, fmt::format("Deleted, as its dependency {} can no longer be met.", to_string(*impossible))));
    }
  }
}

void Roster::settle_dependents_of(JobNumber target, std::vector<Job>& doomed) {
  const auto found = dependents_.find(target);
  if (found == dependents_.end()) return;
  for (const JobNumber number : found->second) settle(number, doomed);
  std::erase_if(found->second, [this](JobNumber number) { return !awaits_others(number); });
  if (found->second.empty()) dependents_.erase(found);
}

}  // namespace berth::embedded
