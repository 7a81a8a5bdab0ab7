#pragma once

#include "managers/site_file.hpp"
#include "queue/accounting/log_files.hpp"

namespace berth {

// Visits the records in the accounting logs of Torque's or OpenPBS's server, as read_accounting_logs does.
// Torque's R record says only when a job was requeued. It is visited with the fields of that run's S record
// and with an `end`, so that it tells what the run has used.
std::size_t read_pbs_history(const SiteFile& site, TimeSpan period, const RecordVisitor& visit);

}  // namespace berth
