#include <fmt/ranges.h>
#include "base/text.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/engines/torque/attribute_checks.hpp"
#include "queue/engines/torque/tracked_schedule.hpp"
#include "queue/sched/deferrals.hpp"
#include "queue/sched/job_comments.hpp"
#include "queue/sched/usage_log.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth::torque {
namespace {

const Time noon(Seconds(1'800'000'000));

TorqueJob torque_job(int number, Attributes attributes) {
  attributes.insert({{"job_state", "Q"}, {"queue", "batch"}, {"euser", "ann"}, {"qtime", "1799999000"}});
  return read_job({fmt::format("{}.head", number), attributes}).value();
}

Snapshot two_nodes(const std::string& report) {
  Snapshot snapshot;
  for (const char* const name : {"n1", "n2"})
    snapshot.nodes.push_back(
        read_node({name, {{"state", "free"}, {"np", "16"}, {"status", "gres=matlab:1+berth:" + report}}}));
  return snapshot;
}

// Starts what the cycle picks, in the snapshot too. Gives the jobs' numbers.
std::vector<JobNumber> run_once(TrackedSchedule& tracked, Snapshot& snapshot, Time now = noon) {
  tracked.update(snapshot, now);
  std::vector<JobNumber> started;
  for (const JobKey key : run_cycle(tracked.schedule(), now).started) {
    tracked.confirm_start(key);
    Job& job = std::ranges::find(snapshot.jobs, key, [](const TorqueJob& reported) {
                 return reported.job.key;
               })->job;
    job = tracked.job(key);
    job.state = JobState::running;
    for (ExecHost& host : job.hosts) host.contexts = {};
    started.push_back(number_of(key));
  }
  return started;
}

using Numbers = std::vector<JobNumber>;
const SiteSources exact_sources{.match = MatchPolicy{.exact_node = true}};

// Where a cycle puts these jobs, on n1, n2 and n10. Only n2 has the property "fat".
std::string placed(const Attributes& server, Attributes queue, const std::vector<Attributes>& jobs,
                   const std::string& maui = "") {
  queue["started"] = "True";
  Snapshot snapshot{.rules = read_server({"head", server}, {{"batch", queue}})};
  for (const std::string name : {"n10", "n2", "n1"}) {
    snapshot.nodes.push_back(
        read_node({name, {{"state", "free"}, {"np", "4"}, {"properties", name == "n2" ? "fat,ib" : "ib"}}}));
  }
  for (const Attributes& job : jobs)
    snapshot.jobs.push_back(torque_job(static_cast<int>(snapshot.jobs.size()), job));
  TrackedSchedule tracked(snapshot, {.maui = {"maui.cfg", "NODEALLOCATIONPOLICY FIRSTAVAILABLE\n" + maui}},
                          noon);
  run_once(tracked, snapshot);
  std::vector<std::string> locations;
  locations.reserve(snapshot.jobs.size());
  for (const TorqueJob& reported : snapshot.jobs)
    locations.push_back(reported.job.started ? location_of(reported.job.hosts) : "waits");
  return fmt::to_string(fmt::join(locations, " "));
}

// Those with a remedy get a "!".
std::string summary(const std::vector<Check>& checks) {
  std::vector<std::string> names;
  names.reserve(checks.size());
  for (const Check& check : checks)
    names.push_back(std::string(words(check.result).front()) + (check.remedy.empty() ? "" : "!"));
  return fmt::to_string(fmt::join(names, " "));
}

}  // namespace

TEST_CASE("a queue's or the server's neednodes ties jobs to its nodes") {
  const Attributes fat = {{"resources_default.neednodes", "fat"}};
  // As the server fills in a job that asks for nodes, for procs, and for neither.
  const std::vector<Attributes> jobs = {
      {{"Resource_List.nodes", "1:ppn=1"}, {"Resource_List.neednodes", "1:ppn=1"}},
      {{"Resource_List.procs", "2"}, {"Resource_List.neednodes", "fat"}},
      {{"Resource_List.neednodes", "fat"}},
      {{"Resource_List.ncpus", "1"}, {"Resource_List.neednodes", "fat"}}};
  CHECK(placed({}, fat, jobs) == "n2:ppn=1 n2:ppn=2 n2:ppn=1 waits");
  CHECK(placed(fat, {}, jobs) == "n2:ppn=1 n2:ppn=2 n2:ppn=1 waits");

  const std::vector<Attributes> three(3, {{"Resource_List.nodes", "1:ppn=4"}});
  const auto with_default = [&](const char* needed) {
    return placed(fat, {{"resources_default.neednodes", needed}}, three);
  };
  CHECK(with_default("1") == "n10:ppn=4 n2:ppn=4 n1:ppn=4");
  CHECK(with_default("1:ppn=2:ib:fat#shared") == "n2:ppn=4 waits waits");
  CHECK(with_default("n1") == "n1:ppn=4 waits waits");
  CHECK(with_default("n1+1:fat") == "n2:ppn=4 n1:ppn=4 waits");
  CHECK(with_default("n1:fat") == "waits waits waits");
  CHECK(placed({}, {{"resources_default.neednodes", "n1+n2"}, {"acl_hosts", "n1,n10"}}, three) ==
        "n1:ppn=4 waits waits");
}

TEST_CASE("a queue's acl_hosts names whole hosts") {
  const std::vector<Attributes> three(3, {{"Resource_List.nodes", "1:ppn=4"}});
  CHECK(placed({}, {{"acl_hosts", "n"}}, three) == "waits waits waits");
  CHECK(placed({}, {{"acl_hosts", "n1*"}}, three) == "n10:ppn=4 n1:ppn=4 waits");
  CHECK(placed({}, {{"acl_hosts", "-n10,+n*"}}, three) == "n2:ppn=4 n1:ppn=4 waits");
  CHECK(placed({}, {{"acl_hosts", "login"}, {"acl_host_enable", "True"}}, three) ==
        "n10:ppn=4 n2:ppn=4 n1:ppn=4");
}

TEST_CASE("the limits and priorities of the server and its queues hold") {
  const std::vector<Attributes> jobs = {{{"egroup", "a"}},
                                        {{"egroup", "b"}},
                                        {{"euser", "bob"}, {"egroup", "a"}},
                                        {{"euser", "cy"}, {"egroup", "c"}}};
  for (const bool on_server : {true, false}) {
    const auto with = [&](const Attributes& limit) {
      return on_server ? placed(limit, {}, jobs) : placed({}, limit, jobs);
    };
    CHECK(with({{"max_running", "2"}}) == "n10:ppn=1 n10:ppn=1 waits waits");
    CHECK(with({{"max_user_run", "1"}}) == "n10:ppn=1 waits n10:ppn=1 n10:ppn=1");
    CHECK(with({{"max_group_run", "1"}}) == "n10:ppn=1 n10:ppn=1 waits n10:ppn=1");
    CHECK(with({{"max_running", "0"}}) == "n10:ppn=1 n10:ppn=1 n10:ppn=1 n10:ppn=1");
  }
  CHECK(placed({{"job_exclusive_on_use", "True"}}, {}, jobs) == "n10:ppn=1 n2:ppn=1 n1:ppn=1 waits");
  CHECK(placed({}, {}, {{{"Resource_List.feature", "fat|slow,ib,ib"}}}) == "n2:ppn=1");
  CHECK(placed({}, {{"resources_max.ncpus", "3"}}, {{{"Resource_List.procs", "4"}}, {}}) ==
        "waits n10:ppn=1");
  CHECK(placed({}, {{"resources_max.nodect", "1"}}, {{{"Resource_List.procs", "5"}}, {}}) ==
        "waits n10:ppn=1");
  const std::vector<Attributes> rivals = {{{"queue", "other"}, {"Resource_List.nodes", "n1:ppn=4"}},
                                          {{"Resource_List.nodes", "n1:ppn=4"}}};
  CHECK(placed({}, {{"Priority", "10"}}, rivals, "CLASSWEIGHT 1") == "waits n1:ppn=4");
  CHECK(placed({}, {{"Priority", "10"}}, rivals) == "n1:ppn=4 waits");
}

TEST_CASE("the doctor names each attribute that bears on placement") {
  CHECK(summary(check_server_attributes({"head",
                                         {{"max_user_run", "4"},
                                          {"node_pack", "True"},
                                          {"cray_enabled", "False"},
                                          {"keep_completed", "300"},
                                          {"resources_available.nodect", "99"},
                                          {"resources_available.mem", "1gb"},
                                          {"resources_default.walltime", "01:00:00"},
                                          {"resources_default.ddisk", "x86"}}})) ==
        "max_user_run resources_available.mem! node_pack! resources_default.ddisk!");
  const auto queue = check_queue_attributes(
      {"fat", {{"resources_default.neednodes", "fat"}, {"hostlist", "n1"}, {"Priority", "5"}}}, {});
  CHECK(summary(queue) == "resources_default.neednodes hostlist! Priority");
  CHECK(queue.back().result.find("no effect") != std::string::npos);
  CHECK(summary(check_node_attributes(
            {{"n1", {{"ntype", "time-shared"}}}, {"n2", {{"ntype", "cluster"}}}})) == "ntype!");
  CHECK(summary(check_job_attributes({{"1.head", {{"job_state", "Q"}, {"Resource_List.ddisk", "x"}}},
                                      {"2.head", {{"job_state", "Q"}}}})) == "1.head!");
}

TEST_CASE("a Torque job's request is read as Maui reads it") {
  const auto resources = [](const Attributes& attributes) { return torque_job(1, attributes).job.resources; };
  CHECK(resources({{"Resource_List.nodes", "2:ppn=4"},
                   {"Resource_List.neednodes", "2:ppn=4:fast"},
                   {"Resource_List.ncpus", "1"},
                   {"Resource_List.walltime", "100:00:00"},
                   {"Resource_List.cput", "00:10:00"}}) == "nodes=2:ppn=4:fast,walltime=100:00:00");
  CHECK(resources({{"Resource_List.nodes", "1"}, {"Resource_List.procs", "5"}}) == "procs=5");
  CHECK(resources({{"Resource_List.nodes", "1"}, {"Resource_List.ncpus", "3"}}) == "nodes=1:ppn=3");
  CHECK(resources({{"x", "NMATCHPOLICY:EXACTNODE"},
                   {"node_exclusive", "True"},
                   {"Variable_List", "A=1,PSM_SHAREDCONTEXTS=0"}}) ==
        "nodes=1,nmatchpolicy=exactnode,naccesspolicy=singlejob,sharedcontexts=no");
  CHECK(torque_job(1, {{"Priority", "1023"}}).job.user_priority == 0);
  CHECK(torque_job(1, {{"Priority", "-5"}}).job.user_priority == -5);
  CHECK(torque_job(1, {{"Resource_List.nodes", "1:mics=2"}}).why_impossible ==
        "\"mics=2\" in nodes= is not supported.");
  CHECK(resources({{"Resource_List.nodes", "2:gpus=1:shared"},
                   {"Resource_List.host", "n1+n2"},
                   {"Resource_List.signal", "SIGUSR1@1:00"},
                   {"Resource_List.flags", "ADVRES:course"}}) ==
        "nodes=2:gpus=1:shared,host=n1+n2,advres=course,signal=10@60");
  CHECK(torque_job(1, {{"x", "QOS:a,nodes=100"}}).why_impossible ==
        "the comma in \"qos=a,nodes=100\" is not supported.");
  CHECK(!torque_job(1, {{"start_time", "5"}, {"exit_status", "-3"}}).job.started);
}

TEST_CASE("the scheduler counts its own grants until the nodes report them") {
  const std::string idle = "units:1;sharers:4;contexts:4;usable:4;free:4";
  Snapshot snapshot = two_nodes(idle);
  TrackedSchedule tracked(snapshot, exact_sources, noon);
  for (int number = 1; number <= 5; ++number) {
    snapshot.jobs.push_back(torque_job(number, {{"Resource_List.nodes", "2:ppn=2"}}));
    CHECK(run_once(tracked, snapshot) == (number <= 4 ? Numbers{number} : Numbers{}));
  }

  // A late report still lists a job that has ended, and has it right that another got two.
  snapshot.jobs.erase(snapshot.jobs.begin());
  CHECK(tracked.ended_jobs(snapshot, noon).size() == 1);
  snapshot.nodes = two_nodes("units:1;sharers:4;contexts:4;usable:4;free:0;1:1;2:2;3:1").nodes;
  CHECK(run_once(tracked, snapshot).empty());
  snapshot.nodes = two_nodes("units:1;sharers:4;contexts:4;usable:4;free:0;1:1;2:1;3:1;4:1").nodes;
  CHECK(run_once(tracked, snapshot) == Numbers{5});
}

TEST_CASE("the server's queues and unknown jobs bind the schedule") {
  Snapshot snapshot = two_nodes("");
  snapshot.rules.queues["batch"] =
      read_queue({"batch", {{"started", "True"}, {"max_user_run", "2"}, {"acl_hosts", "n1"}}});
  snapshot.rules.queues["night"] = read_queue({"night", {{"started", "False"}}});
  snapshot.nodes.front().jobs = parse_node_jobs("0-7/9.elsewhere");
  snapshot.jobs = {torque_job(1, {{"Resource_List.nodes", "1:ppn=12"}}),
                   torque_job(2, {{"queue", "night"}}),
                   torque_job(3, {{"Resource_List.qos", "high"}}),
                   torque_job(4, {}),
                   torque_job(5, {}),
                   torque_job(6, {})};
  TrackedSchedule tracked(snapshot, {}, noon);
  CHECK(run_once(tracked, snapshot) == Numbers{4, 5});
  CHECK(location_of(tracked.hosts_of(job_key(4))) == "n1:ppn=1");
  CHECK(tracked.exclusion(job_key(2))->text == "The queue night is stopped. qstart starts it.");
  CHECK(tracked.exclusion(job_key(3))->text ==
        "berth cannot place it: no QLIST or QDEF gives this job the QOS \"high\".");
  CHECK(tracked.is_built_for(snapshot, {}));
  snapshot.nodes.back().node.cores = {8};
  CHECK(!tracked.is_built_for(snapshot, {}));
}

TEST_CASE("fair share outlasts the scheduler") {
  const test::ScratchDirectory state;
  const Job old{
      .owner = "ann", .resources = "procs=32", .started = noon - Seconds(900), .ended = noon - Seconds(10)};
  UsageLog(state.path / "usage.db").add({old}, noon - Seconds(1000));
  UsageLog log(state.path / "usage.db");
  const SiteSources sources{
      .maui = {"maui.cfg", "FSPOLICY DEDICATEDPS\nFSWEIGHT 9\nFSUSERWEIGHT 9\nUSERCFG[DEFAULT] FSTARGET=50"}};
  for (const bool remembers : {true, false}) {
    Snapshot snapshot = two_nodes("");
    snapshot.jobs = {torque_job(1, {{"Resource_List.procs", "32"}}),
                     torque_job(2, {{"Resource_List.procs", "32"}, {"euser", "bob"}})};
    TrackedSchedule tracked(snapshot, sources, noon, log.since(Time{}));
    CHECK(run_once(tracked, snapshot) == Numbers{remembers ? 2 : 1});
    log.add({}, noon);
  }
}

TEST_CASE("a comment that differs only in its numbers is renewed once a minute") {
  CHECK(is_worth_writing("It is held.", "Under 00:01:30", Seconds(1)));
  CHECK(!is_worth_writing("Under 00:01:29", "Under 00:01:30", Seconds(1)));
  CHECK(is_worth_writing("Under 00:00:30", "Under 00:01:30", Seconds(60)));
  CHECK(!is_worth_writing("It is held.", "It is held.", Seconds(60)));
}

TEST_CASE("a job that keeps coming back is deferred ever longer") {
  Deferrals deferrals;
  Snapshot snapshot;
  Time now = noon;
  for (int starts = 1; starts <= 12; ++starts) {
    snapshot.jobs = {torque_job(1, {{"start_count", std::to_string(starts)}})};
    deferrals.update(snapshot, now);
    deferrals.update(snapshot, now);
    CHECK(deferrals.next_end(now) - now == Seconds(std::min(1 << starts, 600)));
    now = deferrals.next_end(now);
    CHECK(deferrals.reasons(now).empty());
  }
}

}  // namespace berth::torque
