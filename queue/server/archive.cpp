#include "queue/server/archive.hpp"

#include <map>

#include "queue/accounting/job_records.hpp"
#include "queue/accounting/log_files.hpp"

namespace berth::embedded {

bool Archiver::move_some(const Home& home, Store& store, const JobTable& job_table, Time now) {
  constexpr std::int64_t jobs_at_once = 500;
  const Time horizon = now - std::max(kept_after_end, job_table.site().policy.fair_share.history_length());
  const std::vector<Job> old = store.ended_before(horizon, position_, jobs_at_once);
  position_ = old.empty() ? 0 : old.back().key;
  const JobNumber newest = store.next_number() - 1;
  std::map<std::string, std::vector<AccountingRecord>> by_day;
  std::vector<JobKey> moved;
  for (const Job& job : old) {
    // The next job's number is taken from the newest job.
    if (number_of(job.key) == newest || job_table.dependencies().is_named(number_of(job.key))) continue;
    // The members of an array stay for as long as the array does.
    if (const auto array = index_of(job.key) ? store.job(job_key(number_of(job.key))) : std::nullopt;
        array && array->ended.value_or(forever) >= horizon)
      continue;
    if (!job.members)
      std::ranges::move(records_of(job), std::back_inserter(by_day[accounting_day(job.ended.value())]));
    moved.push_back(job.key);
  }
  for (const auto& [day, records] : by_day) {
    add_to_accounting_log(home.accounting(), day, records);
    if (!home.is_shared) continue;
    // Everyone's `berth usage` reads the logs, which tell no more of a job than qstat does.
    std::filesystem::permissions(home.accounting() / day, std::filesystem::perms{0644});
    std::filesystem::permissions(home.accounting(), std::filesystem::perms{0755});
  }
  if (!moved.empty()) store.erase(moved);
  return !old.empty();
}

}  // namespace berth::embedded
