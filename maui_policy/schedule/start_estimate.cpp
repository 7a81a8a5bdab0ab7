#include "maui_policy/schedule/start_estimate.hpp"

#include "maui_policy/schedule/replay.hpp"

namespace berth {

StartEstimate estimate_start(Schedule schedule, JobKey job, Time now) {
  // This bounds the work, which is counted in equivalence classes visited and in jobs started.
  constexpr std::int64_t most_effort = 2'000'000;
  constexpr std::int64_t effort_of_a_step = 50;
  std::int64_t effort = 0;
  StartEstimate estimate{StartEstimate::Uncertainty::never, now};
  replay(
      schedule, now, [&](JobKey each) { return schedule.jobs().at(each).position.walltime; },
      {[&](Time time, std::span<const JobKey> started) {
        effort += std::ssize(schedule.equivalence_classes()) + effort_of_a_step * (1 + std::ssize(started)) +
                  // Each job reservation is planned again, which may look at every allocation's hosts.
                  std::ssize(schedule.reserved_jobs()) * std::ssize(schedule.timeline().allocations()) / 2;
        const Schedule::Entry& entry = schedule.jobs().at(job);
        if (entry.state == Schedule::State::running) {
          estimate.uncertainty = is_foreseeable(time, now) ? StartEstimate::Uncertainty::none
                                                           : StartEstimate::Uncertainty::after_unbounded_job;
        } else if (effort > most_effort) {
          estimate.uncertainty = is_foreseeable(time, now) ? StartEstimate::Uncertainty::too_far_back
                                                           : StartEstimate::Uncertainty::after_unbounded_job;
        }
        if (is_foreseeable(time, now)) estimate.start = time;
        return estimate.uncertainty == StartEstimate::Uncertainty::never;
      }});
  return estimate;
}

}  // namespace berth
