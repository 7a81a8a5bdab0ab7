#include "queue/accounting/history.hpp"

#include <set>

#include "queue/accounting/job_records.hpp"
#include "queue/accounting/pbs_history.hpp"
#include "queue/accounting/slurm_history.hpp"
#include "queue/engines/embedded/client.hpp"
#include "queue/engines/embedded/store.hpp"

namespace berth {
namespace {

// The shared queue's database also holds its users' scripts, so only the server reads it.
void for_each_ended_job(const embedded::Home& home, TimeSpan period, const JobVisitor& visit) {
  std::optional<embedded::Client> server;
  std::optional<embedded::Store> store;
  if (home.is_shared) {
    server.emplace(home, IfDown::fail);
  } else {
    home.check_not_used_elsewhere();
    if (!std::filesystem::exists(home.database())) return;
    store.emplace(home.database());
  }
  constexpr std::int64_t jobs_at_once = 1000;
  for (JobKey after = 0;;) {
    const std::vector<Job> jobs =
        server ? server->ended_jobs(period, after) : store.value().ended_in(period, after, jobs_at_once);
    if (jobs.empty()) return;
    for (const Job& job : jobs) visit(job);
    period.start = jobs.back().ended.value();
    after = jobs.back().key;
  }
}

// The server moves old jobs from its database to the logs, and for a moment they are in both. So the database
// is read first, and a job that was there is skipped in the logs.
std::size_t read_embedded_history(const embedded::Home& home, TimeSpan period, const RecordVisitor& visit) {
  std::set<std::string> seen;
  for_each_ended_job(home, period, [&](const Job& job) {
    if (job.members) return;
    seen.insert(job.id);
    for (const AccountingRecord& record : records_of(job)) visit(record);
  });
  if (!std::filesystem::exists(home.accounting())) return 0;
  return read_accounting_logs(home.accounting(), period, [&](const AccountingRecord& record) {
    if (!seen.contains(record.job)) visit(record);
  });
}

}  // namespace

std::size_t read_history(const SiteFile& site, TimeSpan period, const RecordVisitor& visit) {
  if (traits_of(site.manager).is_pbs()) return read_pbs_history(site, period, visit);
  if (!traits_of(site.manager).is_cluster)
    return read_embedded_history(embedded::home_of(site), period, visit);
  for (const Job& job : slurm::ended_jobs(site, period)) {
    for (const AccountingRecord& record : records_of(job)) visit(record);
  }
  return 0;
}

}  // namespace berth
