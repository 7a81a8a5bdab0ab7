// Times the first scheduling cycle over a full queue and an idle cluster.
// It prints milliseconds to enter the jobs, milliseconds for the cycle, jobs started, and peak MiB. If the
// lines for maui.cfg declare a GRES named "solver", the nodes and the jobs have GPUs and memory too.
#include "maui_policy/schedule/cycle.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <random>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {
namespace {

// With `has_resources`, every job also asks for memory, half of them for GPUs, and one in ten for a licence.
std::vector<PendingJob> random_jobs(std::int64_t count, Time now, bool has_resources) {
  std::mt19937 random(1);
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  std::vector<PendingJob> jobs;
  for (JobKey key = 0; key < count; ++key) {
    jobs.push_back({key,
                    {.parts = {{.count = between(1, 4), .ppn = Slots{between(1, 8)}}},
                     .walltime = std::chrono::minutes(between(10, 1440))},
                    {{fmt::format("user{}", between(1, 50)), "users", "", default_queue}},
                    now - Seconds(count - key)});
    if (!has_resources) continue;
    Request& request = jobs.back().request;
    request.pmem = Bytes{between(1, 4) << 30};
    if (between(0, 1) == 1)
      request.parts.front().resources[std::string(resource::gpus)] = std::to_string(between(1, 2));
    if (between(1, 10) == 1) request.software.set("solver", 1);
  }
  return jobs;
}

void time_cycle(std::int64_t job_count, std::int64_t node_count, const std::string& more_config) {
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const Time now = seconds_now();
  const bool has_resources = more_config.find("GRES") != std::string::npos;
  const Site site = read_site(
      {.nodes = {"nodes",
                 fmt::format("n[1-{}] np=16{}", node_count, has_resources ? " gpus=4 mem=48gb" : "")},
       .maui = {"maui.cfg", "JOBNODEMATCHPOLICY EXACTNODE\nBACKFILLPOLICY FIRSTFIT\n" + more_config}});
  const std::vector<PendingJob> jobs = random_jobs(job_count, now, has_resources);

  const auto began = Clock::now();
  Schedule schedule(site, now, {});
  for (const PendingJob& job : jobs) schedule.enqueue(job);
  const auto entered = Clock::now();
  const std::size_t started = run_cycle(schedule, now).started.size();
  const auto ended = Clock::now();

  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:.2f} {:.2f} {} {}\n", Milliseconds(entered - began).count(),
             Milliseconds(ended - entered).count(), started, usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) try {
  if (argc < 3) throw berth::Error("usage: cycle_bench JOBS NODES [MAUI_CFG_LINES]");
  berth::time_cycle(berth::parse_count(argv[1], "JOBS"), berth::parse_count(argv[2], "NODES"),
                    argc > 3 ? argv[3] : "");
  return 0;
} catch (const std::exception& fault) {
  berth::report("cycle_bench", fault.what());
  return 2;
}
