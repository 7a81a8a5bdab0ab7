#pragma once

#include <cstddef>

#include "maui_policy/fair_share.hpp"
#include "maui_policy/priority.hpp"

namespace berth {

struct BackfillPolicy {
  enum class Order { none, first_fit, best_fit };
  // BACKFILLMETRIC: the measure by which BESTFIT takes the largest job first.
  enum class Metric { procs, seconds, proc_seconds };
  // RESERVATIONPOLICY: which blocked jobs get a job reservation. Under `highest`, a job keeps its reservation
  // even after other jobs have outranked it.
  enum class ReservationPolicy { current_highest, highest, never };

  Order order = Order::first_fit;
  Metric metric = Metric::procs;
  ReservationPolicy reservation_policy = ReservationPolicy::current_highest;
  // RESERVATIONDEPTH: how many blocked jobs get one.
  std::size_t depth = 1;
  // BACKFILLDEPTH: how many jobs, from the highest priority down, may backfill. 0 is no limit.
  std::size_t backfill_depth = 0;
};

// What is done to a running job that is preempted, or that passes a limit.
enum class JobAction { requeue, suspend, cancel };

// How the measured use of a node keeps jobs from starting there.
struct LoadPolicy {
  // NODEAVAILABILITYPOLICY is COMBINED for processors, or for memory. Otherwise only what jobs were given
  // counts.
  bool counts_procs = false;
  bool counts_memory = false;
  // NODELOADPOLICY ADJUSTPROCS: a node offers only the slots that keep it within its MAXLOAD. Otherwise it
  // offers all of them until it reaches that load, and then none.
  bool adjusts_procs = false;
  // NODEMAXLOAD, for the nodes that have no MAXLOAD of their own.
  std::optional<double> max_load;
};

// One resource of RESOURCELIMITPOLICY: what happens to a job that uses more than it has asked for.
struct UsageRule {
  // `swap` is virtual memory.
  enum class Resource { procs, memory, swap };

  Resource resource = Resource::memory;
  JobAction action = JobAction::cancel;
  // How long the job may be over the limit before that. It is zero under ALWAYS.
  Seconds grace{};
};

// What maui.cfg says about which job goes next.
struct SchedulerPolicy {
  PlacementPolicy placement;
  PriorityWeights weights;
  FairSharePolicy fair_share;
  BackfillPolicy backfill;
  PerCredential<RulesByName> rules;
  // SYSCFG, which gives every job its partitions, QOSs and flags. Its limit on jobs is the server's
  // max_running.
  CredentialRules system;
  JobCaps caps;
  // PREEMPTPOLICY. It is absent if the site has asked for one that berth lacks, and no job is preempted then.
  std::optional<JobAction> preemption = JobAction::requeue;
  LoadPolicy load;
  std::vector<UsageRule> usage_rules;
  // JOBMAXOVERRUN: how long a job may run past its walltime before the scheduler cancels it.
  std::optional<Seconds> overrun;
  // ADMIN1
  std::vector<std::string> administrators;
  // What qstop and `set server scheduling = false` have stopped on the embedded queue.
  std::set<std::string> stopped_queues;
  bool is_scheduling = true;

  const CredentialRules* rules_for(const Credentials& credentials, Credential kind) const {
    return rules[kind].find(credentials[kind]);
  }
};

}  // namespace berth
