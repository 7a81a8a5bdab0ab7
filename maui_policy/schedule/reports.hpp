#pragma once

// What an administrator can ask of a schedule, with Maui's diagnose and showbf.

#include <optional>
#include <string>
#include <vector>

#include "maui_policy/credentials.hpp"
#include "maui_policy/fair_share.hpp"
#include "maui_policy/priority.hpp"
#include "maui_policy/schedule/global_resources.hpp"

namespace berth {

class Schedule;

struct JobPriority {
  JobKey job = 0;
  double priority = 0;
  PriorityParts parts;
  // As in EquivalenceKey.
  int added_priority = 0;
  int system_priority = 0;
};

struct PriorityReport {
  // The weights of the four parts.
  PriorityParts weights;
  // The jobs that wait and may start, from the highest priority down.
  std::vector<JobPriority> jobs;
  // There are more such jobs than a report lists.
  bool is_cut_short = false;
};

PriorityReport priority_report(const Schedule& schedule, Time now);

struct CredentialShare {
  Credential kind = Credential::user;
  std::string name;
  std::optional<ShareTarget> target;
  // Its percentage of the decayed usage, which its target is compared with.
  double percent = 0;
  // Its processor-seconds in each interval, the current one first.
  std::vector<double> usage;
};

struct FairShareReport {
  FairSharePolicy policy;
  // The processor-seconds of all jobs in each interval.
  std::vector<double> total_usage;
  // Only the credentials that maui.cfg has a line for, or that a DEFAULT covers, are tracked.
  std::vector<CredentialShare> credentials;
};

FairShareReport fair_share_report(const Schedule& schedule, Time now);

// The same usage, in the form in which another schedule can take it over.
std::vector<PastUsage> past_usage_of(const FairShareReport& report, Time now);

// The kind of job for which showbf looks for room.
struct BackfillQuery {
  Credentials credentials;
  // A value for -l that says which nodes will do. It may be empty.
  std::string resources;
};

// Slots that a job could have at once, if it asked for no more than this walltime.
struct BackfillWindow {
  // This is absent if there is no limit.
  std::optional<Seconds> duration;
  Slots slots;
  std::vector<std::pair<std::string, Slots>> hosts;
};

// The longest window comes first, and each later one has more slots.
std::vector<BackfillWindow> backfill_windows(const Schedule& schedule, const BackfillQuery& query, Time now);

}  // namespace berth
