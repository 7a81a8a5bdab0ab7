#include <map>

#include <fmt/ranges.h>
#include "maui_policy/schedule/cycle.hpp"
#include "maui_policy/schedule/reasons.hpp"
#include "maui_policy/schedule/replay.hpp"
#include "maui_policy/schedule/schedule.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {
namespace {

constexpr Time first_moment{std::chrono::days(20'000)};
constexpr std::int64_t site_licences = 5;

// A job, with what it takes in all as the test itself counts it.
struct HungryJob {
  PendingJob pending;
  std::map<std::string, std::int64_t> totals;
  int licences = 0;
};

HungryJob hungry_job(test::Dice& dice, JobKey key) {
  HungryJob job{.licences = dice.between(0, 1) * dice.between(1, 4)};
  std::vector<std::string> terms;
  for (int kinds = dice.between(1, 2); kinds > 0; --kinds) {
    const std::int64_t count = dice.between(1, 2);
    const std::int64_t gpus = dice.between(0, 2);
    const std::int64_t gigabytes = dice.between(1, 5);
    const std::int64_t disks = dice.between(0, 2);
    terms.push_back(fmt::format("{}:ncpus={}:ngpus={}:mem={}gb:disks={}", count, dice.between(1, 3), gpus,
                                gigabytes, disks));
    job.totals["ngpus"] += count * gpus;
    job.totals["mem"] += count * gigabytes << 30;
    job.totals["disks"] += count * disks;
  }
  std::string list = fmt::format("select={},place={},walltime={}", fmt::join(terms, "+"),
                                 dice.one_in(3) ? "scatter" : "free", dice.between(5, 100));
  if (job.licences > 0) list += fmt::format(",gres=matlab:{}", job.licences);
  job.pending = {key, parse_resource_list(list), {{"ann"}}, first_moment + Seconds(key * 3)};
  return job;
}

void check_nothing_is_booked_twice(const Schedule& schedule, const std::map<JobKey, HungryJob>& jobs) {
  const Cluster& cluster = schedule.timeline().cluster();
  std::vector<Consumables> booked(cluster.size());
  int licences = 0;
  for (const auto& [key, entry] : schedule.jobs()) {
    if (entry.state != Schedule::State::running) continue;
    licences += jobs.at(key).licences;
    Consumables own;
    for (const HostAllocation& host : schedule.allocation_of(key).hosts) {
      booked[host.node].add(host.consumables);
      own.add(host.consumables);
    }
    for (const auto& total : jobs.at(key).totals) CHECK(own[total.first] == total.second);
  }
  CHECK(licences <= site_licences);
  for (NodeIndex node = 0; node < cluster.size(); ++node) {
    for (const char* const name : {"ngpus", "mem", "disks"})
      CHECK(booked[node][name] <= cluster[node].capacity(name));
  }
}

}  // namespace

TEST_CASE("no GPU, licence or byte is booked twice, and backfill takes none from a reserved job") {
  std::size_t all_started = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    std::string nodes;
    for (int node = dice.between(2, 5); node > 0; --node)
      nodes += fmt::format("n{} np=8 gpus={} mem={}gb disks={}\n", node, dice.between(0, 4),
                           dice.between(6, 16), dice.between(1, 5));
    Schedule schedule(
        test::site_of(
            nodes,
            fmt::format("BACKFILLPOLICY FIRSTFIT\nRESERVATIONDEPTH {}\nNODECFG[GLOBAL] GRES=matlab:{}\n",
                        dice.between(1, 3), site_licences)),
        first_moment, {});
    std::map<JobKey, HungryJob> jobs;
    for (JobKey key = 0; key < 25; ++key) {
      const HungryJob job = hungry_job(dice, key);
      if (schedule.refusal(job.pending).empty())
        schedule.enqueue(jobs.emplace(key, job).first->second.pending);
    }
    std::size_t started = 0;
    std::map<JobKey, Time> promised;
    const auto run_time = [&](JobKey key) {
      return jobs.at(key).pending.request.walltime.value() - Seconds(key % 4);
    };
    replay(schedule, first_moment, run_time, {[&](Time now, std::span<const JobKey> keys) {
             started += keys.size();
             check_nothing_is_booked_twice(schedule, jobs);
             for (const JobKey key : keys) CHECK(now <= promised.try_emplace(key, now).first->second);
             for (const JobKey key : schedule.reserved_jobs())
               promised.try_emplace(key, schedule.allocation_of(key).span.start);
             return true;
           }});
    CHECK(started == jobs.size());
    all_started += started;
  }
  CHECK(all_started > 2000);
}

TEST_CASE("a job with advres= starts on the reservation's nodes once that begins") {
  for (const char* const config : {"BACKFILLPOLICY FIRSTFIT", "RESERVATIONPOLICY NEVER"}) {
    Site site = test::site_of("n[1-3] np=2", config);
    const Time begins = first_moment + Seconds(500);
    site.reservations = {{.name = "course.0",
                          .hosts = "n2",
                          .span = {begins, begins + Seconds(100)},
                          .acl = {{Credential::user, "ann"}}}};
    Schedule schedule(site, first_moment, {});
    const auto job = [](const char* list, const char* user) {
      return PendingJob{1, parse_resource_list(list), {{user}}, first_moment};
    };
    CHECK(schedule.refusal(job("advres=course", "bob")) ==
          "the reservation course.0 does not admit this job.");
    CHECK(schedule.refusal(job("advres=other", "ann")).find("there is no such reservation") !=
          std::string::npos);
    CHECK(schedule.refusal(job("nodes=3,advres=course", "ann")).find("a place in reservation course.0") !=
          std::string::npos);

    schedule.enqueue(job("walltime=50,flags=ADVRES:course", "ann"));
    CHECK(run_cycle(schedule, first_moment).started.empty());
    const auto name_of = [](JobKey key) { return std::to_string(key); };
    CHECK(reason_for_waiting(schedule, 1, first_moment, Detail::full, name_of).rule == "reservation");
    CHECK(schedule.next_event(first_moment) == begins);
    REQUIRE(run_cycle(schedule, begins).started == std::vector<JobKey>{1});
    CHECK(schedule.allocation_of(1).hosts.at(0).node == 1);
  }
}

}  // namespace berth
