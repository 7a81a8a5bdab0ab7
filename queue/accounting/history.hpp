#pragma once

#include "managers/site_file.hpp"
#include "queue/accounting/log_files.hpp"

namespace berth {

// Visits the accounting records of the site's engine, for the jobs that ended in the period, which must be
// whole days. It may visit other records of those days too. It needs no running queue. The result counts what
// could not be read, as in read_accounting_logs.
std::size_t read_history(const SiteFile& site, TimeSpan period, const RecordVisitor& visit);

}  // namespace berth
