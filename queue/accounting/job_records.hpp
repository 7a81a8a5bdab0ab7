#pragma once

#include <vector>

#include "queue/accounting/record.hpp"
#include "queue/job.hpp"

namespace berth {

// The records that Torque would have written for this job so far: Q, then S and E, or else D.
std::vector<AccountingRecord> records_of(const Job& job);

}  // namespace berth
