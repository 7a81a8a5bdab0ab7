// Every release opens the stores in tests/stores. A new format adds a file there, and none is ever edited.
#include "base/files.hpp"
#include "nodeagent/ledger.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/engines/embedded/store.hpp"
#include "queue/sched/usage_log.hpp"
#include "tests/support/checks.hpp"

namespace berth {
namespace {

// A store of an earlier or the current format, made from its dump.
class OldStore {
 public:
  explicit OldStore(const std::string& name, std::size_t format = 1)
      : dump_(read_file(fmt::format("{}/tests/stores/{}-{}.sql", BERTH_SOURCE_DIR, name, format))),
        format_(format) {
    open();
  }

  std::filesystem::path file() const { return folder_.path / "db"; }
  // The dump stands in for all of the migrations up to its format.
  Database open() const {
    std::vector<const char*> migrations(format_, "");
    migrations.front() = dump_.c_str();
    return {file(), migrations};
  }

 private:
  test::ScratchDirectory folder_;
  std::string dump_;
  std::size_t format_;
};

// A later release may add members.
void check_nothing_lost(const Json& stored, const Json& read) {
  const Json values = stored.flatten();
  const Json kept = read.flatten();
  for (const auto& value : values.items()) {
    INFO(value.key());
    CHECK(kept.at(value.key()).dump() == value.value().dump());
  }
}

}  // namespace

TEST_CASE("a queue of format 1 opens whole") {
  const OldStore untouched("queue");
  const OldStore opened("queue");
  Database stored = untouched.open();
  embedded::Store store(opened.file());
  for (Rows row = stored.query("SELECT record FROM setup"); row.next();)
    check_nothing_lost(decode(row.bytes(0)), store.config().value());
  for (Rows row = stored.query("SELECT key, record FROM jobs"); row.next();)
    check_nothing_lost(decode(row.bytes(1)), store.job(row.integer(0)).value());
  for (Rows row = stored.query("SELECT number, record FROM specs"); row.next();)
    check_nothing_lost(decode(row.bytes(1)), store.spec(row.integer(0)));

  CHECK(store.next_number() == 5);
  CHECK(store.config().value().reservations.at(0).name == "upkeep.0");
  CHECK(store.job(job_key(1)).value().exit_status == 3);
  CHECK(store.job(job_key(2)).value().state == JobState::running);
  CHECK(store.shepherd(job_key(2)).pid > 0);
  CHECK(to_string(store.job(job_key(3)).value().dependencies.at(0)) == "afterany:2.head");
  CHECK(store.spec(3).environment.at("COLOUR") == "blue");
  CHECK(store.job(job_key(4, 2)).value().slot_limit == 1);
}

TEST_CASE("a ledger of format 1 opens whole") {
  const OldStore old("ledger");
  Ledger ledger(old.file());
  const Grant grant = ledger.find("2.head").value();
  CHECK(grant.claim == Claim{.ranks = {2}, .needs_fabric = false});
  CHECK(grant.cores == std::vector<CoreId>{0, 1});
  CHECK(grant.contexts == ContextsByUnit{{0, Contexts{2}}});
  CHECK(grant.tempdir == "/srv/tmp/berth.c911ba79.2.head.09f04546e37a");
  CHECK(ledger.leases().at("2.head").holder.boot == "b6ce036c-5350-4eb4-8508-b3036e43032a");
  CHECK(ledger.node_usage().last_unit == 0);
  CHECK(!grant.gpus);
}

TEST_CASE("a ledger of format 2 opens whole") {
  const OldStore old("ledger", 2);
  Ledger ledger(old.file());
  const Grant grant = ledger.find("2.head").value();
  CHECK(grant.claim == Claim{.ranks = {2}, .needs_fabric = false, .gpus = 1});
  CHECK(grant.cores == std::vector<CoreId>{0, 1});
  CHECK(grant.gpus == std::vector<Gpu>{{2, "GPU-00000002"}});
  CHECK(ledger.node_usage().gpus == std::set{2});
}

TEST_CASE("a ledger of format 3 opens whole") {
  const OldStore old("ledger", 3);
  Ledger ledger(old.file());
  const Grant grant = ledger.find("2.head").value();
  CHECK(grant.cores == std::vector<CoreId>{0, 1});
  CHECK(grant.gpus == std::vector<Gpu>{{.number = 2, .is_amd = true}});
  CHECK(ledger.find("3.head").value().cores == std::vector<CoreId>{1});
  CHECK(ledger.node_usage({"2.head"}).cores == std::set<CoreId>{1});
}

TEST_CASE("a usage log of format 2 opens whole") {
  const OldStore old("usage", 2);
  torque::UsageLog log(old.file());
  Database stored = old.open();
  for (Rows row = stored.query("SELECT record FROM steering"); row.next();)
    check_nothing_lost(decode(row.bytes(0)), log.steering());
  CHECK(log.steering().priorities.at(job_key(2)).value == 7);
  CHECK(log.since(Time{}).at(0).owner == "ann");
  const Job running = log.last_seen_running().at(0);
  CHECK(running.key == job_key(1));
  CHECK(running.started == Time(Seconds(1700)));
}

TEST_CASE("a usage log of format 1 opens whole") {
  const OldStore old("usage");
  const Job job = torque::UsageLog(old.file()).since(Time{}).at(0);
  CHECK(std::vector{job.owner, job.group, job.account, job.queue, job.resources} ==
        std::vector<std::string>{"ann", "staff", "physics", "batch", "nodes=2:ppn=4"});
  CHECK(job.ended.value() - job.started.value() == Seconds(600));
}

}  // namespace berth
