#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "queue/engine.hpp"

namespace berth::embedded {

// A part of a listing. The server has one thread, so a client fetches a long listing in pages, and other
// clients are served between them. The pages are not one snapshot: each shows its jobs as they are when it is
// made. They follow the order of keys, so no job appears twice.
struct JobPage {
  std::vector<Job> jobs;
  // The JobQuery::after for the next page. It is absent on the last page. Any page may be empty.
  std::optional<JobKey> resume_after;
};

// Fetches pages until the listing or the query's limit ends, and visits their jobs.
void for_each_page(JobQuery query, const std::function<JobPage(const JobQuery&)>& fetch,
                   const JobVisitor& visit);

}  // namespace berth::embedded
