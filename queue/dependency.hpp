#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// Counts how many members of an array have started, succeeded and ended. A single job counts as an array of
// one.
struct Progress {
  std::int64_t total = 1;
  std::int64_t started = 0;
  std::int64_t succeeded = 0;
  // This includes the members that were deleted before they started, which `deleted` also counts.
  std::int64_t ended = 0;
  std::int64_t deleted = 0;
};

struct Dependency {
  // The events of after, afterok, afternotok and afterany. Their numbers are stored.
  enum class Event { start, success, failure, end };
  Event event = Event::end;
  // The id of the job that is waited for.
  std::string target;
  // How many of an array's members must reach the event. By default, all must.
  std::optional<std::int64_t> count;
};

// The value of -W depend=.
struct DependList {
  std::vector<Dependency> after;
  // Each of these targets is to wait for this job.
  std::vector<Dependency> before;
  // The N of on:N. That many later jobs will name this one in a `before`.
  std::int64_t announced = 0;
};
DependList parse_depend_list(std::string_view text);
// "afterok:12.server"
std::string to_string(const Dependency& dependency);

enum class Fulfilment { met, pending, impossible };
Fulfilment fulfilment(const Dependency& dependency, const Progress& target);

}  // namespace berth
