#include "queue/server/array_progress.hpp"

#include <fmt/format.h>

#include <initializer_list>
#include <optional>

namespace berth::embedded {

void count_member_change(Job& array, const Job& before, const Job& after) {
  Progress& members = array.members.value();
  for (const auto counter : {&Progress::started, &Progress::succeeded, &Progress::ended, &Progress::deleted})
    members.*counter += progress_of(after).*counter - progress_of(before).*counter;
  if (!array.started) array.started = after.started;
  array.state = members.started > members.ended - members.deleted ? JobState::running : JobState::queued;
  if (members.ended < members.total) return;
  array.state = JobState::complete;
  array.ended = after.ended;
  array.exit_status = members.succeeded == members.total ? std::optional(0) : std::nullopt;
  array.comment = fmt::format("{} of its {} jobs succeeded.", members.succeeded, members.total);
}

}  // namespace berth::embedded
