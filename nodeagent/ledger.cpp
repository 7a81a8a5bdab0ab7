#include "nodeagent/ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "nodeagent/cpu_list.hpp"

namespace berth {
namespace {

// To change the format, append a migration. Never edit one, since existing ledgers have already run it.
constexpr std::array migrations = {R"(
  CREATE TABLE grants (
    job TEXT PRIMARY KEY,
    ranks INTEGER NOT NULL,
    exclusive INTEGER NOT NULL,
    needs_fabric INTEGER NOT NULL,
    driver TEXT NOT NULL,
    tempdir TEXT NOT NULL,
    shares_contexts INTEGER NOT NULL,
    cpus TEXT NOT NULL);
  CREATE TABLE leases (
    job TEXT PRIMARY KEY REFERENCES grants ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    gid INTEGER NOT NULL,
    began_ns INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    start_tick INTEGER NOT NULL,
    boot TEXT NOT NULL,
    expires INTEGER NOT NULL,
    ending INTEGER NOT NULL);
  CREATE TABLE cores (
    core INTEGER PRIMARY KEY,
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE);
  CREATE TABLE contexts (
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    unit INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (job, unit));
  CREATE TABLE units (
    unit INTEGER PRIMARY KEY,
    held_outside INTEGER NOT NULL,
    granted_last INTEGER NOT NULL);
)",
                                   R"(
  ALTER TABLE grants ADD COLUMN node_has_gpus INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE gpus (
    number INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL,
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE);
)",
                                   R"(
  ALTER TABLE gpus ADD COLUMN is_amd INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE shared_cores (
    core INTEGER NOT NULL,
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    PRIMARY KEY (job, core));
  INSERT INTO shared_cores SELECT core, job FROM cores;
  DROP TABLE cores;
  ALTER TABLE shared_cores RENAME TO cores;
)"};

ContextsByUnit contexts_by_unit(Rows rows) {
  ContextsByUnit contexts;
  while (rows.next()) contexts[static_cast<int>(rows.integer(0))] = Contexts{rows.integer(1)};
  return contexts;
}

std::vector<int> numbers(Rows rows) {
  std::vector<int> column;
  while (rows.next()) column.push_back(static_cast<int>(rows.integer(0)));
  return column;
}

}  // namespace

// No job outlives a power cut, so no grant needs to.
Ledger::Ledger(const std::filesystem::path& file) : database_(file, migrations, Survives::crash) {}

NodeUsage Ledger::node_usage(const std::set<std::string>& suspended) {
  std::set<CoreId> cores;
  bool exclusive = false;
  for (Rows row = database_.query("SELECT job, core, exclusive FROM cores JOIN grants USING (job)");
       row.next();) {
    if (suspended.contains(std::string(row.bytes(0)))) continue;
    cores.insert(static_cast<CoreId>(row.integer(1)));
    exclusive = exclusive || row.integer(2) != 0;
  }
  const auto last = numbers(database_.query("SELECT unit FROM units WHERE granted_last"));
  const auto gpus = numbers(database_.query("SELECT number FROM gpus"));
  return {.cores = cores,
          .exclusive = exclusive,
          .granted = contexts_by_unit(database_.query("SELECT unit, sum(count) FROM contexts GROUP BY unit")),
          .held_outside = contexts_by_unit(database_.query("SELECT unit, held_outside FROM units")),
          .last_unit = last.empty() ? -1 : last.front(),
          .gpus = {gpus.begin(), gpus.end()}};
}

std::vector<std::string> Ledger::jobs() {
  std::vector<std::string> jobs;
  for (Rows rows = database_.query("SELECT job FROM grants"); rows.next();) jobs.emplace_back(rows.bytes(0));
  return jobs;
}

std::optional<Grant> Ledger::find(std::string_view job) {
  Rows row = database_.query(
      "SELECT ranks, exclusive, needs_fabric, driver, tempdir, shares_contexts, cpus, node_has_gpus "
      "FROM grants WHERE job = ?",
      {job});
  if (!row.next()) return std::nullopt;
  Grant grant{
      .claim = {Slots{row.integer(0)}, row.integer(1) != 0, row.integer(2) != 0, row.integer(5) != 0},
      .cores = numbers(database_.query("SELECT core FROM cores WHERE job = ? ORDER BY core", {job})),
      .family = family_of(row.bytes(3)),
      .contexts = contexts_by_unit(database_.query("SELECT unit, count FROM contexts WHERE job = ?", {job})),
      .tempdir = row.bytes(4),
      .cpus = parse_cpu_list(std::string(row.bytes(6)))};
  if (row.integer(7) == 0) return grant;
  grant.gpus.emplace();
  for (Rows gpu =
           database_.query("SELECT number, uuid, is_amd FROM gpus WHERE job = ? ORDER BY number", {job});
       gpu.next();)
    grant.gpus->push_back({.number = static_cast<int>(gpu.integer(0)),
                           .uuid = std::string(gpu.bytes(1)),
                           .is_amd = gpu.integer(2) != 0});
  grant.claim.gpus = std::ssize(*grant.gpus);
  return grant;
}

void Ledger::record(std::string_view job, const Grant& grant, const NodeUsage& seen) {
  const std::string_view driver = grant.family != nullptr ? grant.family->driver : "";
  database_.execute("INSERT INTO grants VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    {job, grant.claim.ranks.count, grant.claim.exclusive, grant.claim.needs_fabric, driver,
                     grant.tempdir.native(), grant.claim.shares_contexts,
                     fmt::to_string(fmt::join(grant.cpus, ",")), grant.gpus.has_value()});
  for (const Gpu& gpu : grant.gpus.value_or(std::vector<Gpu>{}))
    database_.execute("INSERT INTO gpus VALUES (?, ?, ?, ?)", {gpu.number, gpu.uuid, job, gpu.is_amd});
  for (const CoreId core : grant.cores) database_.execute("INSERT INTO cores VALUES (?, ?)", {core, job});
  for (const auto& [unit, contexts] : grant.contexts) {
    database_.execute("INSERT INTO contexts VALUES (?, ?, ?)", {job, unit, contexts.count});
  }
  const int last_unit = grant.contexts.size() == 1 ? grant.contexts.begin()->first : seen.last_unit;
  for (const auto& [unit, held] : seen.held_outside) {
    database_.execute("REPLACE INTO units VALUES (?, ?, ?)", {unit, held.count, unit == last_unit});
  }
}

std::map<std::string, Lease, std::less<>> Ledger::leases() {
  std::map<std::string, Lease, std::less<>> all;
  for (Rows row = database_.query(
           "SELECT job, uid, gid, began_ns, pid, start_tick, boot, expires, ending FROM leases");
       row.next();) {
    all.emplace(row.bytes(0),
                Lease{{static_cast<uid_t>(row.integer(1)), static_cast<gid_t>(row.integer(2))},
                      FileTime(FileTime::duration(row.integer(3))),
                      {static_cast<pid_t>(row.integer(4)), row.integer(5), std::string(row.bytes(6))},
                      Seconds(row.integer(7)),
                      row.integer(8) != 0});
  }
  return all;
}

void Ledger::save(std::string_view job, const Lease& lease) {
  database_.execute(
      "REPLACE INTO leases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {job, lease.owner.user, lease.owner.group, lease.began.time_since_epoch().count(), lease.holder.pid,
       lease.holder.start_tick, lease.holder.boot, lease.expires.count(), lease.ending});
}

void Ledger::erase(std::string_view job, const std::filesystem::path& tempdir) {
  database_.execute("DELETE FROM grants WHERE job = ? AND tempdir = ?", {job, tempdir.native()});
}

}  // namespace berth
