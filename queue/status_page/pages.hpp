#pragma once

#include <string>

#include "queue/engine.hpp"
#include "queue/status_page/page_address.hpp"

// status_page/ makes the HTML pages of `berth serve`.
//
// A request for the overview takes this path:
//  1. page_address.hpp reads from the URL which user, hours and rows are wanted.
//  2. overview.hpp asks the engine for the nodes, the running and reserved jobs, the counts, and one page of
//  the
//     waiting jobs.
//  3. cluster_page.cpp puts the sections together, with timeline.hpp and job_tables.hpp.
//
// These always hold:
//  - The overview's cost does not grow with the number of waiting jobs, and it estimates no start. Only a
//    job's own page does.
//  - Names, notes and reasons go through markup_text(), so they stay text. No page has a script.
namespace berth::status_page {

std::string cluster_page(Engine& engine, const PageAddress& address);

// The page of one job. For an array, it lists the members whose keys follow `after`.
std::string job_details(Engine& engine, const std::string& id, JobKey after);

}  // namespace berth::status_page
