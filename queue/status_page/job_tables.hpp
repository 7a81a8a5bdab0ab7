#pragma once

#include <span>
#include <string>

#include "queue/status_page/overview.hpp"

namespace berth::status_page {

// The overview's tables of jobs, in which each array has one row.
std::string running_table(const Overview& overview);
std::string waiting_table(const Overview& overview);

// A link to the page of the job or array with this id, in the job's colour.
std::string job_link(const std::string& id);
// The CSS classes of a job's tiles and bars.
std::string job_classes(const Overview& overview, const Job& job);

// These three give text. For several members of an array, the time is the longest, and the memory is the sum.
std::string time_used(std::span<const Job> jobs, Time now);
std::string memory_used(std::span<const Job> jobs);
// "8 cores, 2 h"
std::string request_summary(const Job& job);

}  // namespace berth::status_page
