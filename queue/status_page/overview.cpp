#include "queue/status_page/overview.hpp"

#include <algorithm>

#include "queue/cluster_dashboard.hpp"

namespace berth::status_page {
namespace {

std::int64_t count_not_started(const Job& job) {
  const Progress progress = progress_of(job);
  return progress.total - progress.started - progress.deleted;
}

std::vector<ReservationStatus> known_reservations(Engine& engine) {
  try {
    return engine.reservations();
  } catch (const Error&) {
    // Slurm's engine refuses the question. If an engine has failed, the next question shows it.
    return {};
  }
}

// Lists the waiting jobs and arrays, with one more than fit on the page.
std::vector<Job> waiting_jobs(Engine& engine, const Overview& overview) {
  JobQuery query{.reasons = true,
                 .states = {waiting_states.begin(), waiting_states.end()},
                 .after = overview.address.after,
                 .limit = rows_on_page + 1};
  if (!overview.address.user.empty()) query.owners = {overview.address.user};
  std::vector<Job> jobs = engine.jobs(query);
  // An array counts as running as soon as one member runs, although others may wait.
  if (std::ranges::any_of(overview.active, [](const Job& job) { return index_of(job.key).has_value(); })) {
    query.states.assign(active_states.begin(), active_states.end());
    query.limit.reset();
    engine.for_each_job(query, [&](Job job) {
      if (count_not_started(job) > 0) jobs.push_back(std::move(job));
    });
  }
  std::ranges::sort(jobs, {}, &Job::key);
  // An array may have started between the two listings.
  jobs.erase(std::unique(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) { return a.key == b.key; }),
             jobs.end());
  return jobs;
}

void add_waiting_rows(Engine& engine, Overview& overview) {
  std::vector<Job> jobs = waiting_jobs(engine, overview);
  if (std::ssize(jobs) > rows_on_page) {
    jobs.resize(rows_on_page);
    overview.more_after = jobs.back().key;
  }
  for (const Job& job : jobs) {
    if (!job.members) {
      overview.waiting.push_back({job});
      continue;
    }
    engine.for_each_job({.id = job.id,
                         .members = true,
                         .reasons = true,
                         .states = {waiting_states.begin(), waiting_states.end()},
                         .limit = 1},
                        [&](Job member) {
                          overview.waiting.push_back({std::move(member), count_not_started(job)});
                        });
  }
}

}  // namespace

Overview read_overview(Engine& engine, const PageAddress& address) {
  engine.reuse_listing();
  Overview overview{.address = address,
                    .now = seconds_now(),
                    .nodes = engine.nodes(),
                    .reservations = known_reservations(engine),
                    .counts = engine.job_counts(CountBy::state),
                    .active = active_jobs(engine),
                    .reserved = engine.jobs({.members = true, .reasons = true, .only_reserved = true})};
  add_waiting_rows(engine, overview);
  return overview;
}

}  // namespace berth::status_page
