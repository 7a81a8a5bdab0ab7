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
};

// What maui.cfg says about which job goes next.
struct SchedulerPolicy {
  PlacementPolicy placement;
  PriorityWeights weights;
  FairSharePolicy fair_share;
  BackfillPolicy backfill;
  PerCredential<RulesByName> rules;
  JobCaps caps;

  const CredentialRules* rules_for(const Credentials& credentials, Credential kind) const {
    return rules[kind].find(credentials[kind]);
  }
};

}  // namespace berth
