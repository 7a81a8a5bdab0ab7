#include "queue/start_note.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth {

std::optional<Time> expected_start(const Explanation& explanation) {
  const auto& estimate = explanation.estimate;
  return estimate && estimate->uncertainty == StartEstimate::Uncertainty::none
             ? std::optional(estimate->start)
             : std::nullopt;
}

std::string start_note(const Explanation& explanation) {
  const Job& job = explanation.job;
  if (job.started) return fmt::format("It started on {}.", date_text(*job.started));
  if (job.ended) return "It never started.";
  if (!explanation.estimate) return "Its start cannot be estimated while it is held.";
  const Time start = explanation.estimate->start;
  switch (explanation.estimate->uncertainty) {
    case StartEstimate::Uncertainty::none: break;
    case StartEstimate::Uncertainty::after_unbounded_job:
      return "Its start cannot be estimated, because a job ahead of it has no walltime.";
    case StartEstimate::Uncertainty::too_far_back:
      return fmt::format("It is too far back in the queue for an estimate. It will not start before {}.",
                         date_text(start));
    case StartEstimate::Uncertainty::undisclosed:
      return "The resource manager does not say enough to estimate its start.";
    case StartEstimate::Uncertainty::never:
      return "It will not start while the nodes and the config stay as they are.";
  }
  return fmt::format("It should start on {}, in {}, if jobs use their whole walltime.", date_text(start),
                     clock_text(std::max(start - seconds_now(), Seconds{})));
}

}  // namespace berth
