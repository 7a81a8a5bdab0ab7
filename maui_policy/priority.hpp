#pragma once

#include "maui_policy/credentials.hpp"

namespace berth {

// A pair of parameters such as USERWEIGHT and USERCAP.
struct Weight {
  double times = 0;
  // The most that the value counts for, before it is weighted. 0 means no cap.
  double cap = 0;

  double operator()(double value) const { return times * (cap > 0 && value > cap ? cap : value); }
};

// Priority is the weighted sum of four components: credential, fair share, service and resource. Each is the
// weighted sum of the members that follow it here. With Maui's defaults, priority is minutes in the queue.
struct PriorityWeights {
  Weight credential{1};
  PerCredential<Weight> credentials;

  Weight fair_share{1};
  PerCredential<Weight> shares;

  Weight service{1};
  Weight queue_time{1};
  Weight expansion;
  // The least walltime that the expansion factor divides by.
  Seconds shortest_walltime = std::chrono::minutes(2);

  Weight resource{1};
  Weight nodes;
  Weight procs;
  Weight memory;
  Weight equivalents;
  Weight proc_seconds;
  Weight walltime;

  bool may_be_negative = false;

  bool depend_on_walltime() const;
  bool can_fall_with_time() const;
};

// What an administrator has set with setspri.
struct SystemPriority {
  // 0 is none.
  int value = 0;
  // The value is added to the job's priority. Otherwise it puts the job ahead of all that have none.
  bool is_relative = false;

  bool operator==(const SystemPriority&) const = default;
};

// The values of one job that the weights multiply.
struct PriorityFactors {
  PerCredential<double> credentials;
  // How far each credential's use is below its fair-share target.
  PerCredential<double> shares;
  Seconds queued{};
  Seconds walltime{};
  ResourceCounts size;
};

// The walltime that Maui assumes for a job that has none.
inline constexpr Seconds assumed_walltime = std::chrono::days(100) - Seconds(1);

// The four components of a job's priority, each with its weight applied.
struct PriorityParts {
  double credential = 0;
  double fair_share = 0;
  double service = 0;
  double resource = 0;
};

PriorityParts priority_parts(const PriorityWeights& weights, const PriorityFactors& factors);
double priority(const PriorityWeights& weights, const PriorityFactors& factors);

}  // namespace berth
