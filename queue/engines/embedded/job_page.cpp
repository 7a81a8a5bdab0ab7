#include "queue/engines/embedded/job_page.hpp"

#include <utility>

namespace berth::embedded {

void for_each_page(JobQuery query, const std::function<JobPage(const JobQuery&)>& fetch,
                   const JobVisitor& visit) {
  do {
    JobPage page = fetch(query);
    if (query.limit) *query.limit -= page.jobs.size();
    for (Job& job : page.jobs) visit(std::move(job));
    if (!page.resume_after) return;
    query.after = *page.resume_after;
  } while (query.limit != 0U);
}

}  // namespace berth::embedded
