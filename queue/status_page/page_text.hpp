#pragma once

#include <optional>
#include <string>
#include <vector>

#include "queue/job.hpp"

// Writes numbers, times and hosts briefly. The results are text, which the caller must escape.
namespace berth::status_page {

// "1,000,000"
std::string grouped(std::int64_t number);
// "45 s", "12 min", "3 h 05 min", "2 d 4 h"
std::string brief_duration(Seconds duration);
// On the local clock: "18:30" today, and otherwise "Fri Dec 25 18:30".
std::string brief_time(Time time, Time now);
// "312 MiB", "1.5 GiB"
std::string brief_size(Bytes size);
// "n1, n2 and n3". A long list ends in "and 5 more".
std::string host_names(const std::vector<ExecHost>& hosts);
// The job's id without the server's name: "12" or "12[3]".
std::string brief_id(const Job& job);
// The state as a word, such as "suspended".
std::string state_name(JobState state);

}  // namespace berth::status_page
