#pragma once

#include <vector>

#include "queue/accounting/record.hpp"
#include "queue/job.hpp"

namespace berth {

// The job's records so far: Q, an S and an R for each run that was requeued, and then S and E, or else D.
// They are what Torque would have written, except that an R has the figures of an E, as in OpenPBS.
std::vector<AccountingRecord> records_of(const Job& job);

}  // namespace berth
