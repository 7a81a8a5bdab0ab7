#pragma once

#include <fmt/ranges.h>
#include "maui_policy/admission.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "maui_policy/schedule/reasons.hpp"
#include "maui_policy/schedule/replay.hpp"
#include "maui_policy/schedule/schedule.hpp"
#include "maui_policy/schedule/start_estimate.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {

using Starts = std::vector<std::int64_t>;
inline constexpr std::int64_t never = -1;

// A site from a Monday's midnight on. Times are seconds since then, and jobs count from 0.
class Trial {
 public:
  explicit Trial(const Site& site) : site_(site), schedule_(site, monday, {}) {}
  explicit Trial(std::string_view nodes, std::string_view config = "")
      : Trial(test::site_of(nodes, config)) {}

  Trial& add(std::string_view resources, std::int64_t at = 0, const Credentials& who = {{"ann"}},
             int user_priority = 0) {
    const Request request = parse_resource_list(resources);
    schedule_.enqueue({jobs_++, request, with_defaults(who, request.qos, site_.policy), monday + Seconds(at),
                       user_priority});
    return *this;
  }

  // When each job last starts, if each uses its whole walltime.
  Starts starts() const {
    Starts times(static_cast<std::size_t>(jobs_), never);
    Schedule future = schedule_;
    replay(future, monday, [&](JobKey job) { return future.jobs().at(job).position.walltime; },
           {[&](Time now, std::span<const JobKey> started) {
             for (const JobKey job : started) times[static_cast<std::size_t>(job)] = (now - monday).count();
             return true;
           }});
    return times;
  }

  // The hosts of a job that starts in the first cycle, such as "n1 n2". It is empty if the job waits.
  std::string hosts(JobKey job) const {
    const Schedule schedule = cycled();
    std::vector<std::string> names;
    if (schedule.jobs().at(job).state != Schedule::State::running) return {};
    for (const HostAllocation& host : schedule.allocation_of(job).hosts)
      names.push_back(site_.cluster[host.node].name);
    std::ranges::sort(names);
    return fmt::to_string(fmt::join(names, " "));
  }
  std::string refusal(std::string_view resources, const Credentials& who = {{"ann"}}) const {
    return schedule_.refusal({0, parse_resource_list(resources), with_defaults(who, "", site_.policy)});
  }
  Schedule& schedule() { return schedule_; }

  // After the first cycle.
  Reason why(JobKey job) const {
    return reason_for_waiting(cycled(), job, monday, Detail::full,
                              [](JobKey key) { return std::to_string(key); });
  }
  StartEstimate estimate(JobKey job) const { return estimate_start(cycled(), job, monday); }
  Schedule cycled() const {
    Schedule schedule = schedule_;
    run_cycle(schedule, monday);
    return schedule;
  }

  static constexpr Time monday{std::chrono::days(4) + 2900 * week};

 private:
  Site site_;
  Schedule schedule_;
  JobKey jobs_ = 0;
};

}  // namespace berth
