#pragma once

// accounting/ tells what jobs have used. Its one format is that of Torque's accounting log, which tools such
// as XDMoD read, so a report always agrees with the records that berth prints.
//
// One `berth usage` takes this path:
//  1. history.hpp finds the records of the jobs that ended in the period. Torque and OpenPBS have their own
//     files (pbs_history.hpp). The embedded queue's jobs and Slurm's (slurm_history.hpp) are turned into
//     records by job_records.hpp.
//  2. job_usage.hpp reads the figures of each record, and usage_totals.hpp adds them up.
//
// These always hold:
//  - Each run of a job counts once, in full, on one day.
//  - No text of a user's can add a field or a line to a record that berth writes.
//  - A line or a file that cannot be read is reported, and never skipped in silence.

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace berth {

// One line of the log: "12/25/2026 18:30:00;E;12.head;user=ann group=lab ...".
struct AccountingRecord {
  // On the local clock, as written.
  std::string stamp;
  // Q for queued, S for started, E for ended, R for requeued, D for deleted, and so on.
  char type = 'E';
  std::string job;
  // A word without "=" has an empty value.
  std::vector<std::pair<std::string, std::string>> fields;

  // The value is empty if there is no such field.
  std::string_view operator[](std::string_view name) const;
  // Adds a field, with "_" for each character that would end it.
  void add(std::string name, std::string_view value);
};

std::optional<AccountingRecord> parse_accounting_record(std::string_view line);
std::string to_string(const AccountingRecord& record);

std::string accounting_stamp(Time time);
// Throws if the text is not such a stamp.
Time parse_accounting_stamp(const std::string& stamp);
// The name of the file for the local day that holds this time, such as "20261225".
std::string accounting_day(Time time);

}  // namespace berth
