#include "maui_policy/schedule/global_resources.hpp"

#include <algorithm>
#include <utility>

namespace berth {

void GlobalResources::add(JobKey job, Use use) {
  if (use.running) in_use_.add(use.amounts);
  (use.running ? running_ : reserved_).emplace(job, std::move(use));
}

void GlobalResources::remove(JobKey job) {
  if (const auto use = running_.extract(job)) in_use_.add(use.mapped().amounts, -1);
  reserved_.erase(job);
}

// The use rises only when a job reservation begins, so only those moments and the span's start are checked.
bool GlobalResources::stays_within(std::string_view resource, std::int64_t limit, const Query& query) const {
  const auto reserved_at = [&](Time moment) {
    std::int64_t amount = 0;
    for (const auto& [job, use] : reserved_) {
      if (job != query.job && use.span.start <= moment && moment < use.span.end)
        amount += use.amounts[resource];
    }
    return query.counts_reservations ? amount : 0;
  };
  const auto is_within_at = [&](Time moment) {
    std::int64_t excess = in_use(resource) + reserved_at(moment) - limit;
    // A job that has overrun its walltime still runs now, and is assumed to end in one second.
    for (auto use = running_.begin(); moment > query.now && excess > 0 && use != running_.end(); ++use) {
      if (use->second.span.end <= moment) excess -= use->second.amounts[resource];
    }
    return excess <= 0;
  };
  return is_within_at(query.span.start) && std::ranges::all_of(reserved_, [&](const auto& reservation) {
           const Time start = reservation.second.span.start;
           return start <= query.span.start || start >= query.span.end || is_within_at(start);
         });
}

std::vector<JobKey> GlobalResources::holders_of(std::string_view resource, bool running) const {
  std::vector<JobKey> jobs;
  for (const auto& [job, use] : running ? running_ : reserved_) {
    if (use.amounts[resource] > 0) jobs.push_back(job);
  }
  return jobs;
}

}  // namespace berth
