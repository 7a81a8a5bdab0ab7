#include "queue/sched/missed_ends.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/accounting/history.hpp"

namespace berth::torque {

std::vector<Job> missed_ends(std::vector<Job> were_running, const Snapshot& snapshot, const SiteFile& site,
                             Time now) {
  std::map<JobKey, const Job*> on_server;
  for (const TorqueJob& reported : snapshot.jobs) on_server[reported.job.key] = &reported.job;
  std::erase_if(were_running, [&](const Job& job) {
    const Job* const known = on_server[job.key];
    return known != nullptr && known->started && !known->ended;
  });

  std::map<JobKey, Job*> unknown;
  Time first_start = now;
  for (Job& job : were_running) {
    if (const Job* const known = on_server[job.key]) job.ended = known->ended;
    if (job.ended) continue;
    unknown[job.key] = &job;
    first_start = std::min(first_start, job.started.value());
    job.ended =
        std::min(now, *job.started + parse_resource_list(job.resources).walltime.value_or(longest_duration));
  }
  if (unknown.empty()) return were_running;
  reporting_faults("berth", [&] {
    read_history(site, {first_start}, [&](const AccountingRecord& record) {
      const auto id = record.type == 'E' ? parse_job_id(record.job) : std::nullopt;
      const auto job = id ? unknown.find(id->key) : unknown.end();
      if (const auto end = parse_epoch(record["end"]); end && job != unknown.end())
        job->second->ended = std::max(end, job->second->started);
    });
  });
  return were_running;
}

}  // namespace berth::torque
