#pragma once

#include <functional>
#include <vector>

#include "maui_policy/config/site.hpp"
#include "maui_policy/simulation/trace.hpp"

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
  // Those that ran, in order of their starts.
  std::vector<SimulatedJob> jobs;
  // Those that the cluster or its limits could never take.
  std::size_t never_ran = 0;
};

// A trace gives only a number of processors, P. A job asks for nodes=P/M:ppn=M, where M is the least from
// `least_ppn` up that the cluster has hosts for under EXACTNODE, and otherwise for procs=P. So every policy
// gets the same requests. `progress` is told how many jobs have started.
Simulation simulate(const Trace& trace, const Site& site, Slots least_ppn,
                    const std::function<void(std::size_t)>& progress);

struct Summary {
  // From the first submission to the last end.
  Span span;
  double utilization = 0;
  double mean_wait = 0;
  Seconds median_wait{};
  Seconds longest_wait{};
  double mean_hosts = 0;
};
Summary summarise(const Simulation& simulation);

}  // namespace berth
