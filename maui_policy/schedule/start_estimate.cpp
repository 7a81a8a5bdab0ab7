#include "maui_policy/schedule/start_estimate.hpp"

#include "maui_policy/schedule/replay.hpp"

namespace berth {

Forecast forecast_start(Schedule schedule, JobKey job, Time now) {
  // Bounds the work, counted in lines looked at and jobs started.
  constexpr std::int64_t most_effort = 2'000'000;
  constexpr std::int64_t effort_of_a_step = 50;
  std::int64_t effort = 0;
  Forecast forecast{Forecast::Doubt::never, now};
  replay(
      schedule, now, [&](JobKey each) { return schedule.jobs().at(each).turn.walltime; },
      [&](Time time, std::span<const JobKey> started) {
        effort += std::ssize(schedule.lines()) + effort_of_a_step * (1 + std::ssize(started));
        const Schedule::Entry& entry = schedule.jobs().at(job);
        if (entry.stage == Schedule::Stage::running) {
          forecast.doubt =
              is_foreseeable(time, now) ? Forecast::Doubt::none : Forecast::Doubt::after_unbounded_job;
        } else if (effort > most_effort) {
          forecast.doubt = is_foreseeable(time, now) ? Forecast::Doubt::too_far_back
                                                     : Forecast::Doubt::after_unbounded_job;
        }
        if (is_foreseeable(time, now)) forecast.start = time;
        return forecast.doubt == Forecast::Doubt::never;
      });
  return forecast;
}

}  // namespace berth
