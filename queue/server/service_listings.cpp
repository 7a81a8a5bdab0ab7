#include <algorithm>

#include "queue/server/job_lister.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {
namespace {

using Step = JobIndex::Step;

// Other clients wait while the server makes a page, so a page is small.
constexpr std::size_t most_jobs_on_page = 100;
constexpr std::chrono::milliseconds time_for_page{1};

bool wants_only_active(const JobQuery& query) {
  return !query.states.empty() && std::ranges::all_of(query.states, [](JobState state) {
    return std::ranges::count(active_states, state) > 0;
  });
}

// Finds the next job that a query without an id may select, in the smallest collection that has all of them.
std::optional<Step> next_candidate(JobTable& job_table, const JobQuery& query, JobKey after) {
  if (query.only_reserved) {
    const std::set<JobKey>& reserved = job_table.schedule().reserved_jobs();
    const auto next = reserved.upper_bound(after);
    return next == reserved.end() ? std::nullopt : std::optional(Step{*next, true});
  }
  if (!wants_only_active(query)) return job_table.index().next(query, after);
  const auto next =
      job_table.running().lower_bound(query.members ? after + 1 : job_key(number_of(after) + 1));
  if (next == job_table.running().end()) return std::nullopt;
  return Step{query.members ? next->first : job_key(number_of(next->first)), true};
}

// An array that is named also lists the members that ended long ago, which only the database has.
std::optional<Step> next_member(JobTable& job_table, const JobQuery& query, JobKey array, JobKey after) {
  after = std::max(array, after);
  std::optional<Step> step;
  if (!query.admits_state(JobState::complete)) {
    step = next_candidate(job_table, query, after);
  } else if (const auto key = job_table.stored().key_after(after)) {
    step = Step{*key, true};
  }
  return step && number_of(step->key) == number_of(array) ? step : std::nullopt;
}

}  // namespace

JobPage Service::job_page(const JobQuery& query) {
  JobLister lister(dispatcher_, query.after > 0 ? JobTable::Reasons::reuse : JobTable::Reasons::renew);
  JobPage page;
  const auto add = [&](Job job, Detail detail) {
    lister.add_state(job);
    if (query.reasons) lister.add_reason(job, detail);
    if (query.admits(job)) page.jobs.push_back(std::move(job));
  };
  const std::size_t room = std::min(query.limit.value_or(most_jobs_on_page), most_jobs_on_page);
  const auto named = query.id.empty() ? std::nullopt : std::optional(known_job(query.id));
  if (room == 0) return page;
  if (named && !(named->members && query.members)) {
    add(*named, Detail::full);
    return page;
  }

  const CpuBudget budget(time_for_page);
  // Keys beyond these bounds select the same jobs as the bounds, and could overflow.
  JobKey after = std::clamp(query.after, JobKey{0}, job_key(dispatcher_.store().next_number()));
  while (const auto step = named ? next_member(job_table(), query, named->key, after)
                                 : next_candidate(job_table(), query, after)) {
    after = step->key;
    if (step->found) add(job_table().stored().job(after), Detail::brief);
    if (page.jobs.size() < room && !budget.is_spent()) continue;
    page.resume_after = after;
    break;
  }
  return page;
}

std::vector<Job> Service::jobs(const JobQuery& query) {
  if (query.id.empty() || query.members) caller_.require_manager("list many jobs in one request");
  std::vector<Job> jobs;
  for_each_page(
      query, [this](const JobQuery& rest) { return job_page(rest); },
      [&](Job job) { jobs.push_back(std::move(job)); });
  return jobs;
}

std::vector<Job> Service::ended_jobs(const TimeSpan& period, const JobKey& after) {
  return dispatcher_.store().ended_in(period, after, most_jobs_on_page);
}

PreparedExplanation Service::prepare_explanation(const std::string& id) {
  Job job = known_job(id);
  // An array is explained by its first member that waits.
  if (const auto member =
          job.members ? job_table().index().first_waiting_member(number_of(job.key)) : std::nullopt)
    job = job_table().stored().job(*member);
  PreparedExplanation prepared{{job}, job.started ? StartEstimator() : start_estimator(job_table(), job)};
  Explanation& explanation = prepared.explanation;
  JobLister lister(dispatcher_);
  lister.add_state(explanation.job);
  const Reason reason = lister.add_reason(explanation.job, Detail::full);
  for (const NodeIndex node : reason.nodes)
    explanation.nodes.push_back(job_table().site().cluster[node].name);
  for (const JobKey key : reason.jobs) explanation.jobs.push_back(job_table().stored().job(key).id);
  return prepared;
}

Explanation PreparedExplanation::finish() const {
  Explanation whole = explanation;
  if (estimator) whole.estimate = estimator();
  return whole;
}

}  // namespace berth::embedded
