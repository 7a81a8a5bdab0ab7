#pragma once

// What `berth usage`, showstats and `showq -c` share.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/message.hpp"
#include "cli/common/command_line.hpp"
#include "maui_policy/reservation.hpp"
#include "queue/accounting/usage_totals.hpp"

namespace berth::cli {

inline constexpr Option from_option{"from", "DATE",
                                    "the first day, as YYYY-MM-DD; by default the earliest on record"};
inline constexpr Option to_option{"to", "DATE", "the last day; by default today"};

// The whole days from --from to --to.
TimeSpan period_of(const CommandLine& line);

struct UsageReport {
  // A job that lacks the credential is under the empty name.
  std::map<std::string, UsageTotals> rows;
  UsageTotals all;
  // The first start and the last end. This is absent if there are no jobs.
  std::optional<TimeSpan> span;
  // How many lines and files could not be read. Each has been reported.
  std::size_t faults = 0;
};

UsageReport usage_by(Credential key, TimeSpan period);

// "user", "group", "account" or "queue".
std::string key_name(Credential key);
Json totals_json(const UsageTotals& totals);
// Prints a row for each name, the most core-hours first.
void print_usage(const UsageReport& report, Credential key, bool as_json);

// Prints the jobs that have ended today or yesterday, for `showq -c`. Returns the exit status.
int show_completed_jobs(const std::optional<std::string>& user, bool as_json);

}  // namespace berth::cli
