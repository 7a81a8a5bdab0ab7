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
)",
                                         R"(
  CREATE TABLE running (
    owner TEXT NOT NULL,
    owner_group TEXT NOT NULL,
    account TEXT NOT NULL,
    queue TEXT NOT NULL,
    resources TEXT NOT NULL,
    started INTEGER NOT NULL,
    key INTEGER PRIMARY KEY);
  CREATE TABLE steering (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    record BLOB NOT NULL);
)"};

// Reads the columns that the tables usage and running have in common.
Job job_of(const Rows& row) {
  return {.owner = std::string(row.bytes(0)),
          .group = std::string(row.bytes(1)),
          .account = std::string(row.bytes(2)),
          .queue = std::string(row.bytes(3)),
          .resources = std::string(row.bytes(4)),
          .started = Time(Seconds(row.integer(5)))};
}

}  // namespace

UsageLog::UsageLog(const std::filesystem::path& file) : database_(file, usage_migrations) {}

void UsageLog::add(const std::vector<Job>& ended, Time horizon) {
  Transaction transaction(database_);
  for (const Job& job : ended) {
    database_.execute(
        "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)",
        {job.owner, job.group, job.account, job.queue, job.resources,
         job.started.value().time_since_epoch().count(), job.ended.value().time_since_epoch().count()});
    database_.execute("DELETE FROM running WHERE key = ?", {job.key});
    noted_.erase(job.key);
  }
  database_.execute("DELETE FROM usage WHERE ended < ?", {horizon.time_since_epoch().count()});
  transaction.commit();
}

std::vector<Job> UsageLog::since(Time horizon) {
  std::vector<Job> jobs;
  for (Rows row =
           database_.query("SELECT * FROM usage WHERE ended >= ?", {horizon.time_since_epoch().count()});
       row.next();) {
    jobs.emplace_back(job_of(row)).ended = Time(Seconds(row.integer(6)));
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

void UsageLog::note_running(const std::vector<const Job*>& jobs) {
  std::set<JobKey> keys;
  for (const Job* const job : jobs) keys.insert(job->key);
  if (keys == noted_) return;
  Transaction transaction(database_);
  // These were never started after all.
  for (const JobKey key : noted_) {
    if (!keys.contains(key)) database_.execute("DELETE FROM running WHERE key = ?", {key});
  }
  for (const Job* const job : jobs) {
    if (noted_.contains(job->key)) continue;
    database_.execute("REPLACE INTO running VALUES (?, ?, ?, ?, ?, ?, ?)",
                      {job->owner, job->group, job->account, job->queue, job->resources,
                       job->started.value().time_since_epoch().count(), job->key});
  }
  transaction.commit();
  noted_ = std::move(keys);
}

std::vector<Job> UsageLog::last_seen_running() {
  std::vector<Job> jobs;
  for (Rows row = database_.query("SELECT * FROM running"); row.next();)
    jobs.emplace_back(job_of(row)).key = row.integer(6);
  return jobs;
}

Steering UsageLog::steering() {
  Rows row = database_.query("SELECT record FROM steering");
  return row.next() ? decode(row.bytes(0)).get<Steering>() : Steering{};
}

void UsageLog::save(const Steering& steering) {
  database_.execute("REPLACE INTO steering VALUES (1, ?)", {Blob{encode(steering)}});
}

}  // namespace berth::torque
