#pragma once

// A directory of accounting logs, with one file for each day, as Torque keeps in server_priv/accounting.

#include <filesystem>
#include <functional>
#include <vector>

#include "maui_policy/reservation.hpp"
#include "queue/accounting/record.hpp"

namespace berth {

using RecordVisitor = std::function<void(const AccountingRecord&)>;

// Visits the records of the days that the period touches, in order. It reports each line that is malformed or
// that `visit` refuses with an Error, and each log that is compressed, and returns how many those were.
std::size_t read_accounting_logs(const std::filesystem::path& directory, TimeSpan period,
                                 const RecordVisitor& visit);

// Adds the records that the day's log lacks, and returns when they would survive a power cut.
void add_to_accounting_log(const std::filesystem::path& directory, const std::string& day,
                           const std::vector<AccountingRecord>& records);

}  // namespace berth
