#include "base/files.hpp"
#include "queue/accounting/job_records.hpp"
#include "queue/accounting/job_usage.hpp"
#include "queue/accounting/log_files.hpp"
#include "queue/accounting/slurm_history.hpp"
#include "queue/accounting/usage_totals.hpp"
#include "queue/sched/command_listener.hpp"
#include "queue/sched/missed_ends.hpp"
#include "tests/support/checks.hpp"

namespace berth {
namespace {

constexpr Time began{std::chrono::days(20'000)};

Job ended_job(JobNumber number) {
  return {.key = job_key(number),
          .id = fmt::format("{}.head", number),
          .name = "a user=root\n;",
          .owner = "ann",
          .group = "lab",
          .resources = "select=2:ncpus=3:mem=1gb:ngpus=1,walltime=01:00:00",
          .hosts = {{"n1", Slots{3}}, {"n2", Slots{3}, {}, {5, 1, 2}}},
          .time_suspended = Seconds(40),
          .submitted = began - Seconds(30),
          .started = began,
          .ended = began + Seconds(100)};
}

}  // namespace

TEST_CASE("a job's record gives its usage back, whatever its name holds") {
  const std::string line = to_string(records_of(ended_job(1)).back());
  CHECK(line.find(" jobname=a_user=root__ ") != std::string::npos);
  const JobUsage usage = usage_of(parse_accounting_record(line).value()).value();
  CHECK(usage.credentials[Credential::user] == "ann");
  CHECK((usage.slots == Slots{6} && usage.gpus == 2 && usage.run_time == Seconds(60)));
  CHECK(usage.started - usage.eligible == Seconds(30));
  CHECK(usage.request.total_memory() == Bytes{2LL << 30});
}

TEST_CASE("sacct's jobs take their memory from their steps") {
  const std::vector<Job> jobs = slurm::parse_sacct(
      "1#a|b#ann#lab#x#batch#90#95#100#105#n[1-2]#cpu=3,gres/gpu=2,mem=1.50G,node=2#5#01:05.004#0:0##\n"
      "1.batch#batch###x##100#100#100#105#n1#cpu=2,mem=1.50G,node=1##01:05.004#0:0#mem=3000K,vmem=9000K#\n"
      "2#b#ann#lab#x#batch#90#90#100#101#n1#cpu=1,mem=10M,node=1#UNLIMITED#1-00:00:00#0:9##\n"
      "3#c#ann#lab#x#batch#90#Unknown#None#99#None assigned##5#00:00:00#0:0##\n",
      "#");
  REQUIRE(jobs.size() == 3);
  const JobUsage first = usage_of(records_of(jobs[0]).back()).value();
  CHECK((first.slots == Slots{3} && first.gpus == 2 && first.started - first.eligible == Seconds(5)));
  CHECK((first.cpu_time == Seconds(65) && first.memory == Bytes{3000 << 10}));
  CHECK(jobs[0].resources == "procs=3,mem=1536mb,walltime=00:05:00");
  CHECK((jobs[1].exit_status == 265 && jobs[1].cpu_time == std::chrono::days(1)));
  CHECK(!jobs[2].started);
}

TEST_CASE("each run of a job that Slurm has requeued is charged, and the job counts once") {
  UsageTotals totals;
  for (const Job& job :
       slurm::parse_sacct("1#a#ann#lab#x#batch#90#90#100#3700#n1#cpu=2#5#00:00#0:0##\n"
                          "1#a#ann#lab#x#batch#3700#3700#3710#7310#n1#cpu=2#5#00:00#0:0##\n"
                          "1#b#bob#lab#x#batch#8000#8000#8010#11610#n1#cpu=1#5#00:00#0:0##\n",
                          "#")) {
    totals.add(usage_of(records_of(job).back()).value());
  }
  CHECK((totals.jobs() == 2 && totals.core_hours() == 5));
}

TEST_CASE("a log that a crash has cut short gets each record once") {
  const test::ScratchDirectory logs;
  const std::string day = accounting_day(began);
  const std::vector<AccountingRecord> records = records_of(ended_job(1));
  add_to_accounting_log(logs.path, day, records);
  const std::string whole = read_file(logs.path / day);
  write_file(logs.path / day, whole.substr(0, whole.size() - 20));
  add_to_accounting_log(logs.path, day, records);
  CHECK(read_file(logs.path / day) == whole);
}

TEST_CASE("a job that ended while the scheduler was down is charged until its true end, if that is known") {
  const test::ScratchDirectory home;
  add_to_accounting_log(home.path / "server_priv/accounting", accounting_day(began + Seconds(100)),
                        records_of(ended_job(2)));
  std::vector<Job> were_running = {ended_job(1), ended_job(2), ended_job(3), ended_job(4)};
  for (Job& job : were_running) job.ended.reset();
  torque::Snapshot snapshot;
  snapshot.jobs = {{ended_job(1)}, {were_running[3]}};
  snapshot.jobs[0].job.ended = began + Seconds(7);
  std::vector<Seconds> lengths;
  for (const Job& job : torque::missed_ends(
           were_running, snapshot, {.manager = Manager::torque, .torque_home = home.path}, began + week))
    lengths.push_back(job.ended.value() - began);
  CHECK(lengths == std::vector{Seconds(7), Seconds(100), Seconds(3600)});
}

TEST_CASE("Torque's managers count only on their own hosts") {
  CHECK(torque::is_listed_manager("root@head, ann@*.example.org", "ann", "head.example.org"));
  CHECK(torque::is_listed_manager("ann@head.example.org", "ann", "head"));
  CHECK_FALSE(torque::is_listed_manager("ann@login,bob@head", "ann", "head"));
  CHECK_FALSE(torque::is_listed_manager("", "", "head"));
}

}  // namespace berth
