#include "queue/sched/usage_log.hpp"

#include <array>

#include "base/error.hpp"

namespace berth::torque {
namespace {

// Append a step to change the format. Never edit one.
constexpr std::array usage_migrations = {R"(
  CREATE TABLE usage (
    owner TEXT NOT NULL,
    owner_group TEXT NOT NULL,
    account TEXT NOT NULL,
    queue TEXT NOT NULL,
    resources TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL);
  CREATE INDEX usage_by_end ON usage (ended);
)"};

}  // namespace

UsageLog::UsageLog(const std::filesystem::path& file) : database_(file, usage_migrations, Survives::crash) {}

void UsageLog::add(const std::vector<Job>& ended, Time horizon) {
  Transaction transaction(database_);
  for (const Job& job : ended) {
    database_.execute(
        "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)",
        {job.owner, job.group, job.account, job.queue, job.resources,
         job.started.value().time_since_epoch().count(), job.ended.value().time_since_epoch().count()});
  }
  database_.execute("DELETE FROM usage WHERE ended < ?", {horizon.time_since_epoch().count()});
  transaction.commit();
}

std::vector<Job> UsageLog::since(Time horizon) {
  std::vector<Job> jobs;
  for (Rows row =
           database_.query("SELECT * FROM usage WHERE ended >= ?", {horizon.time_since_epoch().count()});
       row.next();) {
    jobs.push_back({.owner = std::string(row.bytes(0)),
                    .group = std::string(row.bytes(1)),
                    .account = std::string(row.bytes(2)),
                    .queue = std::string(row.bytes(3)),
                    .resources = std::string(row.bytes(4)),
                    .started = Time(Seconds(row.integer(5))),
                    .ended = Time(Seconds(row.integer(6)))});
  }
  return jobs;
}

void UsageLog::record(const std::vector<Job>& ended, const FairSharePolicy& policy, Time now) {
  const Seconds length = policy.history_length();
  if (length > Seconds{} && !ended.empty()) reporting_faults("berth", [&] { add(ended, now - length); });
}

std::vector<Job> UsageLog::history(const FairSharePolicy& policy, Time now) {
  const Seconds length = policy.history_length();
  return length > Seconds{} ? since(now - length) : std::vector<Job>{};
}

}  // namespace berth::torque
