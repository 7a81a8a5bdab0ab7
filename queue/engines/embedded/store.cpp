#include "queue/engines/embedded/store.hpp"

#include <array>

#include "base/error.hpp"
#include "queue/engines/embedded/records.hpp"

namespace berth::embedded {
namespace {

// Append a step to change the format. Never edit one. The blobs are CBOR, as records.cpp defines them.
constexpr std::array queue_migrations = {R"(
  CREATE TABLE setup (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    record BLOB NOT NULL);
  CREATE TABLE jobs (
    key INTEGER PRIMARY KEY,
    ended INTEGER,
    record BLOB NOT NULL,
    shepherd BLOB);
  CREATE INDEX jobs_by_end ON jobs (ended);
  CREATE TABLE specs (
    number INTEGER PRIMARY KEY,
    record BLOB NOT NULL);
)"};

template <class Value>
std::optional<Value> first(Rows rows) {
  if (!rows.next()) return std::nullopt;
  return decode(rows.bytes(0)).get<Value>();
}

void visit_all(Rows rows, const Store::Visitor& visit) {
  while (rows.next()) visit(decode(rows.bytes(0)).get<Job>());
}

}  // namespace

Store::Store(const std::filesystem::path& file) : database_(file, queue_migrations) {}

std::optional<QueueConfig> Store::config() {
  return first<QueueConfig>(database_.query("SELECT record FROM setup"));
}

void Store::save(const QueueConfig& config) {
  database_.execute("REPLACE INTO setup VALUES (1, ?)", {Blob{encode(config)}});
}

JobNumber Store::next_number() {
  Rows row = database_.query("SELECT coalesce(max(key), 0) FROM jobs");
  row.next();
  return number_of(row.integer(0)) + 1;
}

void Store::save(const Job& job) {
  database_.execute(
      "INSERT INTO jobs (key, ended, record) VALUES (?, nullif(?, -1), ?) "
      "ON CONFLICT DO UPDATE SET ended = excluded.ended, record = excluded.record",
      {job.key, job.ended ? job.ended->time_since_epoch().count() : -1, Blob{encode(job)}});
  if (job.ended && !index_of(job.key))
    database_.execute("DELETE FROM specs WHERE number = ?", {number_of(job.key)});
}

void Store::save(JobNumber number, const JobSpec& spec) {
  database_.execute("INSERT INTO specs VALUES (?, ?)", {number, Blob{encode(spec)}});
}

void Store::save(JobKey key, const ProcessIdentity& shepherd) {
  database_.execute("UPDATE jobs SET shepherd = ? WHERE key = ?", {Blob{encode(shepherd)}, key});
}

std::optional<Job> Store::job(JobKey key) {
  return first<Job>(database_.query("SELECT record FROM jobs WHERE key = ?", {key}));
}

std::optional<JobKey> Store::key_after(JobKey key) {
  Rows row = database_.query("SELECT key FROM jobs WHERE key > ? ORDER BY key LIMIT 1", {key});
  return row.next() ? std::optional(row.integer(0)) : std::nullopt;
}

JobSpec Store::spec(JobNumber number) {
  auto spec = first<JobSpec>(database_.query("SELECT record FROM specs WHERE number = ?", {number}));
  if (!spec) throw Error("the job's script is missing from the queue's database.");
  return *std::move(spec);
}

ProcessIdentity Store::shepherd(JobKey key) {
  return first<ProcessIdentity>(
             database_.query("SELECT shepherd FROM jobs WHERE key = ? AND shepherd NOT NULL", {key}))
      .value_or(ProcessIdentity{});
}

void Store::for_each_job(Time since, bool with_members, const Visitor& visit) {
  visit_all(database_.query(
                "SELECT record FROM jobs WHERE key IN "
                "(SELECT key FROM jobs WHERE (ended IS NULL OR ended >= ?) AND key % ? = 0) ORDER BY key",
                {since.time_since_epoch().count(), with_members ? 1 : job_key(1)}),
            visit);
}

std::vector<Job> Store::ended_in(TimeSpan period, JobKey after, std::int64_t count) {
  std::vector<Job> jobs;
  visit_all(
      database_.query(
          "SELECT record FROM jobs WHERE (ended, key) > (?, ?) AND ended < ? ORDER BY ended, key LIMIT ?",
          {period.start.time_since_epoch().count(), after, period.end.time_since_epoch().count(), count}),
      [&](Job job) { jobs.push_back(std::move(job)); });
  return jobs;
}

std::vector<Job> Store::ended_before(Time time, JobKey after, std::int64_t count) {
  std::vector<Job> jobs;
  // Without the index, a queue that has no old jobs would read all of its waiting ones.
  visit_all(
      database_.query("SELECT record FROM jobs WHERE key IN (SELECT key FROM jobs INDEXED BY jobs_by_end "
                      "WHERE ended < ? AND key > ? ORDER BY key LIMIT ?) ORDER BY key",
                      {time.time_since_epoch().count(), after, count}),
      [&](Job job) { jobs.push_back(std::move(job)); });
  return jobs;
}

void Store::erase(const std::vector<JobKey>& keys) {
  Transaction all_or_none = transaction();
  for (const JobKey key : keys) database_.execute("DELETE FROM jobs WHERE key = ?", {key});
  all_or_none.commit();
}

void Store::for_each_member(JobNumber array, const Visitor& visit) {
  visit_all(database_.query("SELECT record FROM jobs WHERE key > ? AND key < ? ORDER BY key",
                            {job_key(array), job_key(array + 1)}),
            visit);
}

}  // namespace berth::embedded
