#pragma once

#include <string_view>
#include <vector>

#include "managers/site_file.hpp"
#include "maui_policy/reservation.hpp"
#include "queue/job.hpp"

namespace berth::slurm {

// Asks sacct for the runs that ended in the period. A run that was requeued comes as a waiting job of its
// own, which has the run in `requeued_runs`.
std::vector<Job> ended_jobs(const SiteFile& site, TimeSpan period);

// Reads what sacct prints for ended_jobs(), with `delimiter` after each field.
std::vector<Job> parse_sacct(std::string_view output, std::string_view delimiter);

}  // namespace berth::slurm
