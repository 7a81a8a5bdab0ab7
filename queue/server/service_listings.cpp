#include <fmt/format.h>

#include "base/text.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/reasons.hpp"
#include "queue/server/service.hpp"
#include "queue/server/shepherd.hpp"

namespace berth::embedded {
namespace {

// How long a complete job stays in the listing: Torque's default keep_completed.
constexpr Seconds listed_after_end{300};

// Works out the states and reasons of jobs, for one listing.
class JobLister {
 public:
  explicit JobLister(Dispatcher& dispatcher)
      : dispatcher_(dispatcher),
        job_table_(dispatcher.job_table()),
        schedule_(job_table_.schedule()),
        now_(seconds_now()) {}

  void add_state(Job& job) const {
    if (job.suspended) job.state = JobState::suspended;
    if (job.state != JobState::queued) return;
    if (job.not_before > now_) job.state = JobState::waiting;
    if (!job.holds.empty() || job_table_.dependencies().blocks(number_of(job.key)))
      job.state = JobState::held;
  }

  Reason add_reason(Job& job, Detail detail) {
    if (job.members && !job.ended && job.state != JobState::held) {
      const Progress& members = *job.members;
      const std::int64_t running = members.started - members.ended + members.deleted;
      job.comment =
          fmt::format("Of its {}, {} wait, {} run and {} have ended.", counted(members.total, "job"),
                      members.total - running - members.ended, running, members.ended);
      return {};
    }
    if (job.ended || (job.started && !job.members)) return {};
    Reason reason = job.state == JobState::held ? why_held(job) : why_waiting(job.key, detail);
    job.comment = reason.text;
    job.binding_rule = reason.rule;
    if (const auto entry = schedule_.jobs().find(job.key); entry != schedule_.jobs().end())
      job.priority = schedule_.priority_of(entry->second.equivalence_key, entry->second.position, now_);
    return reason;
  }

  // Estimates a job's start, which may follow from those of the jobs that it depends on. `budget` limits how
  // many jobs of such a chain are followed.
  std::optional<StartEstimate> estimate(const Job& job, int& budget) const {
    if (!job.holds.empty() || job.members || job.ended || --budget < 0) return std::nullopt;
    if (job.started) return StartEstimate{.start = *job.started};
    if (schedule_.jobs().contains(job.key)) return estimate_start(schedule_, job.key, now_);

    const Job whole = job_table_.stored().job(job_key(number_of(job.key)));
    if (whole.announced_dependencies > 0) return std::nullopt;
    PendingJob pending = job_table_.pending_job(job);
    for (const Dependency& dependency : job_table_.dependencies().unmet(whole)) {
      const Job target = job_table_.stored().find(dependency.target).value();
      const auto begins = estimate(target, budget);
      if (!begins || begins->uncertainty != StartEstimate::Uncertainty::none) return begins;
      const auto walltime = dependency.event == Dependency::Event::start
                                ? Seconds{}
                                : parse_resource_list(target.resources).walltime;
      if (!walltime)
        return StartEstimate{StartEstimate::Uncertainty::after_unbounded_job, std::max(begins->start, now_)};
      pending.eligible = std::max(pending.eligible, begins->start + *walltime);
    }
    Schedule with_it = schedule_;
    with_it.enqueue(pending);
    return estimate_start(std::move(with_it), job.key, now_);
  }

 private:
  Reason why_held(const Job& job) {
    if (!job.holds.empty())
      return {"hold", fmt::format("It is held. `qrls -h {} {}` releases it.", job.holds, shell_word(job.id))};
    const auto [reason, is_new] = dependency_reasons_.try_emplace(number_of(job.key), Reason{"dependency"});
    if (!is_new) return reason->second;
    const Job whole = job_table_.stored().job(job_key(number_of(job.key)));
    std::vector<std::string> unmet;
    for (const Dependency& dependency : job_table_.dependencies().unmet(whole)) {
      unmet.push_back(to_string(dependency));
      reason->second.jobs.push_back(parse_job_id(dependency.target).value().key);
    }
    if (whole.announced_dependencies > 0) unmet.push_back(fmt::format("on:{}", whole.announced_dependencies));
    reason->second.text = fmt::format("It waits for the dependency {}.", listed(unmet));
    return reason->second;
  }

  Reason why_waiting(JobKey key, Detail detail) {
    if (const std::string fault = dispatcher_.start_fault(key); !fault.empty())
      return {"fault", "The last try to start it failed: " + fault};
    return detail == Detail::full ? reason_for_waiting(schedule_, key, now_, detail, short_id)
                                  : brief_reasons_.of(key);
  }

  Dispatcher& dispatcher_;
  JobTable& job_table_;
  const Schedule& schedule_;
  Time now_;
  std::map<JobNumber, Reason> dependency_reasons_;
  BriefReasons brief_reasons_{schedule_, now_};
};

}  // namespace

std::vector<Job> Service::jobs(const JobQuery& query) {
  std::vector<Job> jobs;
  if (query.id.empty()) {
    dispatcher_.store().for_each_job(seconds_now() - listed_after_end, query.members, [&](Job job) {
      if (!query.members || !job.members) jobs.push_back(std::move(job));
    });
  } else {
    const Job job = known_job(query.id);
    jobs = query.members ? job_table().stored().expand(job) : std::vector{job};
  }
  JobLister lister(dispatcher_);
  for (Job& job : jobs) {
    if (job.state == JobState::running && !job.members) note_use(job, read_use(dispatcher_.home(), job.key));
    lister.add_state(job);
    if (query.reasons)
      lister.add_reason(job, query.id.empty() || jobs.size() > 1 ? Detail::brief : Detail::full);
  }
  return jobs;
}

Explanation Service::explain(const std::string& id) {
  Job job = known_job(id);
  // An array is explained by its first member that waits.
  for (const Job& member : job.members ? job_table().stored().expand(job) : std::vector<Job>{}) {
    if (job.members && member.state == JobState::queued) job = member;
  }
  JobLister lister(dispatcher_);
  int budget = 16;
  Explanation explanation{job, {}, {}, job.started ? std::nullopt : lister.estimate(job, budget)};
  lister.add_state(explanation.job);
  const Reason reason = lister.add_reason(explanation.job, Detail::full);
  for (const NodeIndex node : reason.nodes)
    explanation.nodes.push_back(job_table().site().cluster[node].name);
  for (const JobKey key : reason.jobs) explanation.jobs.push_back(job_table().stored().job(key).id);
  return explanation;
}

}  // namespace berth::embedded
