#include <algorithm>
#include <map>

#include "maui_policy/schedule/cycle.hpp"
#include "maui_policy/schedule/replay.hpp"
#include "maui_policy/schedule/schedule.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {
namespace {

constexpr Time opening_time{std::chrono::days(20'000)};
constexpr TimeSpan closed_period{opening_time + Seconds(150), opening_time + Seconds(260)};

const char* one_of(test::Dice& dice, std::initializer_list<const char*> choices) {
  return *(choices.begin() + dice.between(0, static_cast<int>(choices.size()) - 1));
}

Site random_site(test::Dice& dice, const std::string& config) {
  std::string nodes;
  for (int node = dice.between(1, 6); node > 0; --node)
    nodes += fmt::format("n{} np={} mem={}gb {}\n", node, one_of(dice, {"2", "4", "8", "8"}),
                         dice.between(4, 16), one_of(dice, {"", "ib"}));
  const char* const match = one_of(dice, {"NONE", "NONE", "EXACTNODE", "EXACTNODE", "EXACTPROC"});
  const char* const allocation =
      one_of(dice, {"FIRSTAVAILABLE", "LASTAVAILABLE", "MINRESOURCE", "CPULOAD",
                    "PRIORITY\nNODECFG[DEFAULT] PRIORITYF='AMEM - 900 * JOBCOUNT'"});
  Site site = test::site_of(
      nodes, fmt::format("JOBNODEMATCHPOLICY {}\nNODEALLOCATIONPOLICY {}\n{}", match, allocation, config));
  if (dice.one_in(2)) {
    for (Node& node : site.cluster) node.fabric = Fabric{Slots{2}, Contexts{4}, Contexts{4}};
  }
  return site;
}

std::string random_backfill(test::Dice& dice) {
  const char* const order = one_of(dice, {"FIRSTFIT", "BESTFIT"});
  const char* const reserving = one_of(dice, {"CURRENTHIGHEST", "HIGHEST"});
  return fmt::format("BACKFILLPOLICY {}\nRESERVATIONPOLICY {}\nRESERVATIONDEPTH {}\n", order, reserving,
                     dice.between(1, 4));
}

PendingJob random_pending_job(test::Dice& dice, JobKey key, Time time) {
  Request request{.parts = {{.count = dice.between(1, 3), .ppn = Slots{dice.between(1, 4)}}},
                  .walltime = Seconds(dice.between(5, 120))};
  if (dice.one_in(6)) request.parts.front().properties = {"ib"};
  if (dice.one_in(6)) request.parts.push_back({.host = dice.one_in(2) ? "n1" : "", .ppn = Slots{2}});
  if (dice.one_in(6)) request = {.procs = Slots{dice.between(1, 12)}, .walltime = request.walltime};
  if (dice.one_in(4)) request.pmem = Bytes{std::int64_t{dice.between(1, 3)} << 30};
  request.shares_contexts = !dice.one_in(8);
  if (dice.one_in(8)) request.access = Access::single_job;
  return {key, request, {{one_of(dice, {"ann", "bob", "cy"})}}, time};
}

// Random jobs on a site, in order of age. Each ends at or before its walltime.
struct Workload {
  Workload(test::Dice& dice, Site its_site) : site(std::move(its_site)), schedule(site, opening_time, {}) {
    Time time = opening_time;
    for (JobKey key = 0; key < 30; ++key) {
      time += Seconds(dice.between(0, 1) * dice.between(0, 20));
      const PendingJob job = random_pending_job(dice, key, time);
      if (!schedule.refusal(job).empty()) continue;
      const int walltime = static_cast<int>(job.request.walltime.value().count());
      run_times[key] = Seconds(dice.one_in(2) ? walltime : dice.between(1, walltime));
      jobs[key] = job;
      schedule.enqueue(job);
    }
  }

  // Gives the number of jobs that started.
  std::size_t play(const std::function<void(Time, std::span<const JobKey>)>& after_cycle) {
    std::size_t count = 0;
    replay(schedule, opening_time, [&](JobKey key) { return run_times.at(key); },
           {[&](Time now, std::span<const JobKey> started) {
             count += started.size();
             after_cycle(now, started);
             return true;
           }});
    return count;
  }

  std::vector<JobKey> in_state(Schedule::State state) const {
    std::vector<JobKey> keys;
    for (const auto& [key, job] : jobs) {
      if (schedule.jobs().contains(key) && schedule.jobs().at(key).state == state) keys.push_back(key);
    }
    return keys;
  }

  // With the running jobs as each node's load, counted here and not by the scheduler.
  Cluster loaded() const {
    Cluster cluster = site.cluster;
    for (const JobKey key : in_state(Schedule::State::running)) {
      const Request& request = jobs.at(key).request;
      for (const HostAllocation& host : schedule.allocation_of(key).hosts) {
        Load& load = cluster[host.node].load;
        load.slots += host.slots;
        load.consumables.add(resource::memory, request.pmem.value_or(Bytes{}).count, host.slots.count);
        load.contexts += host.contexts;
        ++load.jobs;
        load.exclusive = load.exclusive || request.access == Access::single_job;
      }
    }
    return cluster;
  }

  Site site;
  Schedule schedule;
  std::map<JobKey, PendingJob> jobs;
  std::map<JobKey, Seconds> run_times;
};

void check_no_node_is_oversubscribed(const Workload& workload) {
  for (const Node& node : workload.loaded()) {
    CHECK(node.load.slots <= node.cores);
    CHECK(node.load.consumables[resource::memory] <= node.memory.value().count);
    CHECK(node.load.contexts <= node.fabric.value_or(Fabric{}).usable);
    CHECK((!node.load.exclusive || node.load.jobs == 1));
  }
}

// The job's hosts, with only its own slots free, must be a cluster on which the rule gives the same answer.
void check_rule_is_kept(const Workload& workload, JobKey key) {
  Request request = workload.jobs.at(key).request;
  request.access = Access::shared;
  const auto& hosts = workload.schedule.allocation_of(key).hosts;
  Cluster own;
  Slots total;
  for (const HostAllocation& host : hosts) {
    Node& node = own.emplace_back(workload.site.cluster[host.node]);
    node.load.slots = node.cores - host.slots;
    total += host.slots;
    if (node.fabric && hosts.size() > 1)
      CHECK((request.shares_contexts ? node.fabric->ranks_per_context : Slots{1}) * host.contexts.count >=
            host.slots);
  }
  CHECK(total == request.slots());
  CHECK(decide(request, own, {workload.site.policy.placement.match}).placement.size() == hosts.size());
}

void check_users(const Workload& workload, const Limits& limits, bool single_user) {
  std::map<std::string, ResourceCounts> used;
  std::map<NodeIndex, std::string> user_of;
  for (const JobKey key : workload.in_state(Schedule::State::running)) {
    const PendingJob& job = workload.jobs.at(key);
    const std::string& user = job.credentials[Credential::user];
    CHECK(++used[user][LimitedResource::jobs] <= limits[LimitedResource::jobs].value().hard);
    CHECK((used[user][LimitedResource::procs] += job.request.slots().count) <=
          limits[LimitedResource::procs].value().hard);
    for (const HostAllocation& host : workload.schedule.allocation_of(key).hosts)
      CHECK((!single_user || user_of.try_emplace(host.node, user).first->second == user));
  }
}

Placement placement_of(const Schedule& schedule, JobKey job) {
  Placement placement;
  for (const HostAllocation& host : schedule.allocation_of(job).hosts)
    placement.push_back({host.node, host.slots});
  return placement;
}

}  // namespace

TEST_CASE("under any config, no node, rule, limit or reservation is broken, and every accepted job runs") {
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const bool single_user = dice.one_in(4);
    std::string config = dice.one_in(6) ? "BACKFILLPOLICY NONE\n" : random_backfill(dice);
    config += one_of(dice, {"", "XFACTORWEIGHT 50\n", "PROCWEIGHT 3\n",
                            "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 5\nFSINTERVAL 60\n"});
    config += fmt::format("USERCFG[DEFAULT] FSTARGET=30 MAXJOB={}\n", one_of(dice, {"2", "1,3", "99"}));
    config += fmt::format("USERCFG[DEFAULT] MAXPROC={}\n", one_of(dice, {"8", "4,12", "99"}));
    Site site = random_site(dice, config + (single_user ? "NODEACCESSPOLICY SINGLEUSER" : ""));
    const NodeIndex reserved = site.cluster.size() - 1;
    site.reservations = {
        {.name = "r", .hosts = "n1", .span = closed_period, .acl = {{Credential::user, "cy"}}}};
    Workload workload(dice, site);
    CAPTURE(config);

    const std::size_t started = workload.play([&](Time now, std::span<const JobKey> keys) {
      check_no_node_is_oversubscribed(workload);
      check_users(workload, site.policy.rules[Credential::user].fallback.value().limits, single_user);
      for (const JobKey key : keys) {
        const PendingJob& job = workload.jobs.at(key);
        check_rule_is_kept(workload, key);
        CHECK(now >= job.eligible);
        const bool overlaps =
            now < closed_period.end && now + job.request.walltime.value() > closed_period.start;
        if (overlaps && job.credentials[Credential::user] != "cy")
          CHECK(std::ranges::count(workload.schedule.allocation_of(key).hosts, reserved,
                                   &HostAllocation::node) == 0);
      }
    });
    CHECK(started == workload.jobs.size());
  }
}

TEST_CASE("with no room kept for others, a request that fits is always placed") {
  std::size_t waits = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    Workload workload(dice, random_site(dice, "RESERVATIONPOLICY NEVER"));
    workload.play([&](Time, std::span<const JobKey>) {
      const Cluster cluster = workload.loaded();
      for (const JobKey key : workload.in_state(Schedule::State::eligible)) {
        CHECK(decide(workload.jobs.at(key).request, cluster, workload.site.policy.placement).outcome ==
              Outcome::wait);
        ++waits;
      }
    });
  }
  CHECK(waits > 1000);
}

TEST_CASE("backfill never delays a reserved job") {
  std::size_t overtaken = 0;
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const std::string config = random_backfill(dice);
    Workload workload(dice, random_site(dice, config));
    std::map<JobKey, Time> reserved_starts;
    workload.play([&](Time now, std::span<const JobKey> started) {
      for (const JobKey key : started) {
        if (const auto earliest = reserved_starts.extract(key)) CHECK(now <= earliest.mapped());
        overtaken += !reserved_starts.empty() && reserved_starts.begin()->first < key ? 1U : 0U;
      }
      for (const JobKey key : workload.schedule.reserved_jobs()) {
        const Time start = workload.schedule.allocation_of(key).span.start;
        reserved_starts[key] = std::min(reserved_starts.try_emplace(key, start).first->second, start);
      }
      // The oldest job that waits always has a reservation.
      if (const auto waiting = workload.in_state(Schedule::State::eligible); !waiting.empty())
        CHECK(workload.schedule.reserved_jobs().contains(waiting.front()));
    });
    CHECK(reserved_starts.empty());
  }
  CHECK(overtaken > 1000);
}

TEST_CASE("qrun, the cycle and berth place give the same hosts") {
  std::size_t placed = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    Workload workload(dice, random_site(dice, ""));
    workload.play([&](Time now, std::span<const JobKey>) {
      const PendingJob job = random_pending_job(dice, 1000, now);
      Schedule cycled = workload.schedule;
      for (const JobKey key : workload.in_state(Schedule::State::eligible)) cycled.remove(key, now);
      cycled.enqueue(job);
      Schedule forced = cycled;
      Schedule crowded = workload.schedule;
      crowded.enqueue(job);

      const Placement expected =
          decide(job.request, workload.loaded(), workload.site.policy.placement).placement;
      REQUIRE(run_cycle(cycled, now).started.empty() == expected.empty());
      REQUIRE(force_start(forced, job.key, now) == !expected.empty());
      CHECK(force_start(crowded, job.key, now) == !expected.empty());
      if (expected.empty()) return;
      CHECK(placement_of(cycled, job.key) == expected);
      CHECK(forced.allocation_of(job.key).hosts == cycled.allocation_of(job.key).hosts);
      ++placed;
    });
  }
  CHECK(placed > 500);
}

}  // namespace berth
