#pragma once

#include <functional>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/simulation/trace.hpp"

// simulation/ replays a workload trace through the real scheduler, so that a site can compare policies.
//
// One run of `berth simulate` takes this path:
//  1. trace.hpp reads the jobs from a file in the Standard Workload Format.
//  2. simulate() turns each into a PendingJob, and schedule/replay.hpp runs a cycle at each event.
//  3. summarise() works out the utilisation and the waits, and report.hpp prints them as a table or a page.
//
// These always hold:
//  - The scheduler sees only a job's walltime. The job ends after the run time that the trace records.
//  - Every policy gets the same requests, and the same input always gives the same result.
namespace berth {

struct SimulatedJob {
  Time submitted;
  Time started;
  Time ended;
  Slots slots;
  std::size_t hosts;

  Seconds wait() const { return started - submitted; }
};

struct Simulation {
  MatchPolicy policy;
  Slots cluster_slots;
  // The jobs that ran, in order of their starts.
  std::vector<SimulatedJob> jobs;
  // How many jobs the cluster or its limits could never take.
  std::size_t never_ran = 0;
  // How often a job was requeued, suspended or cancelled to make room for another.
  std::size_t preemptions = 0;
};

// A trace gives only a number of processors, P. Each job asks for nodes=P/M:ppn=M, where M is the least value
// from `least_ppn` up for which the cluster has enough hosts under EXACTNODE. If there is no such M, the job
// asks for procs=P. `progress` is told how many jobs have ended.
Simulation simulate(const Trace& trace, const Site& site, Slots least_ppn,
                    const std::function<void(std::size_t)>& progress);

struct Summary {
  // From the first submission to the last end.
  TimeSpan span;
  double utilization = 0;
  double mean_wait = 0;
  Seconds median_wait{};
  Seconds longest_wait{};
  double mean_hosts = 0;
};
Summary summarise(const Simulation& simulation);

}  // namespace berth
