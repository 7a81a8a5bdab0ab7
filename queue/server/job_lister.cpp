#include "queue/server/job_lister.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "queue/server/spool.hpp"

namespace berth::embedded {

JobLister::JobLister(Dispatcher& dispatcher, JobTable::Reasons reasons)
    : dispatcher_(dispatcher),
      job_table_(dispatcher.job_table()),
      schedule_(job_table_.schedule()),
      now_(seconds_now()),
      brief_reasons_(job_table_.brief_reasons(reasons, now_)) {}

void JobLister::add_state(Job& job) const {
  if (job.state == JobState::running && !job.members) note_use(job, read_use(dispatcher_.home(), job.key));
  job.state = listed_state(job, job_table_.dependencies().blocks(number_of(job.key)), now_);
}

Reason JobLister::add_reason(Job& job, Detail detail) {
  if (job.members && !job.ended && job.state != JobState::held) {
    const Progress& members = *job.members;
    const std::int64_t running = members.started - members.ended + members.deleted;
    job.comment = fmt::format("Of its {}, {} wait, {} run and {} have ended.", counted(members.total, "job"),
                              members.total - running - members.ended, running, members.ended);
    return {};
  }
  if (job.ended || (job.started && !job.members)) return {};
  Reason reason = job.state == JobState::held ? why_held(job) : why_waiting(job.key, detail);
  job.comment = reason.text;
  job.binding_rule = reason.rule;
  if (const auto entry = schedule_.jobs().find(job.key); entry != schedule_.jobs().end())
    job.priority = schedule_.priority_of(entry->second.equivalence_key, entry->second.position, now_);
  job.reservation = reservation_of(schedule_, job.key, now_);
  return reason;
}

Reason JobLister::why_held(const Job& job) {
  if (!job.holds.empty())
    return {"hold", fmt::format("It is held. `qrls -h {} {}` releases it.", job.holds, shell_word(job.id))};
  const auto [reason, is_new] = dependency_reasons_.try_emplace(number_of(job.key), Reason{"dependency"});
  if (!is_new) return reason->second;
  const Job whole = index_of(job.key) ? job_table_.stored().job(job_key(number_of(job.key))) : job;
  std::vector<std::string> unmet;
  for (const Dependency& dependency : job_table_.dependencies().unmet(whole)) {
    unmet.push_back(to_string(dependency));
    reason->second.jobs.push_back(parse_job_id(dependency.target).value().key);
  }
  if (whole.announced_dependencies > 0) unmet.push_back(fmt::format("on:{}", whole.announced_dependencies));
  reason->second.text = fmt::format("It waits for the dependency {}.", listed(unmet));
  return reason->second;
}

Reason JobLister::why_waiting(JobKey key, Detail detail) {
  if (const std::string fault = dispatcher_.start_fault(key); !fault.empty())
    return {"fault", "The last try to start it failed: " + fault};
  return detail == Detail::full ? reason_for_waiting(schedule_, key, now_, detail, short_id)
                                : brief_reasons_.of(key);
}

}  // namespace berth::embedded
