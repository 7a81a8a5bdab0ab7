#include "queue/server/job_limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth::embedded {
namespace {

// Rounds up to whole MiB, unless the size is smaller than that.
std::string rough_size_text(Bytes size) {
  constexpr std::int64_t mebibyte = 1 << 20;
  return size.count < mebibyte ? size_text(size)
                               : fmt::format("{}mb", divide_rounding_up(size.count, mebibyte));
}

}  // namespace

std::optional<ExceededLimit> exceeded_limit(const Request& request, const JobContainer& container,
                                            const ResourceUse& use) {
  if (container.is_over_limit() || container.was_killed_at_limit()) {
    const Bytes limit = container.memory_limit().value();
    const std::string needed =
        container.is_over_limit() ? rough_size_text(use.memory) : "more than " + size_text(limit);
    return ExceededLimit{
        exit_status::over_memory,
        fmt::format("Killed for its memory: it needed {}, and had asked for {}.", needed, size_text(limit))};
  }
  if (request.cput && use.cpu_time >= *request.cput) {
    return ExceededLimit{exit_status::over_cpu_time,
                         fmt::format("Killed for its CPU time: it used {}, and had asked for {}.",
                                     clock_text(use.cpu_time), clock_text(*request.cput))};
  }
  return std::nullopt;
}

}  // namespace berth::embedded
