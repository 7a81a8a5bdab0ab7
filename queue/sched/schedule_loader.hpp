#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "queue/engines/torque/tracked_schedule.hpp"
#include "queue/sched/usage_log.hpp"

namespace berth::torque {

// Owns the scheduler's TrackedSchedule, and builds a new one when maui.cfg, the match policy, the server's
// attributes or its list of nodes has changed.
class ScheduleLoader {
 public:
  // `read_sources` reads the site's files as they are now. It is called here too, so that a scheduler whose
  // files cannot be read, or restrict access in a way that it cannot enforce, does not start.
  explicit ScheduleLoader(std::function<SiteSources()> read_sources);

  bool is_loaded() const { return tracked_ != nullptr; }
  // The reference is valid until the next reload_if_changed.
  TrackedSchedule& tracked() const { return *tracked_; }

  // A bad config is logged, and the last good one stays in use. If there is none yet, this throws. A new
  // schedule takes fair share's history from `usage`, if there is such a log.
  void reload_if_changed(const Snapshot& snapshot, Time now, std::optional<UsageLog>& usage);

 private:
  void load(const SiteSources& sources, const Snapshot& snapshot, Time now, std::optional<UsageLog>& usage);

  std::function<SiteSources()> read_sources_;
  SiteSources sources_;
  std::unique_ptr<TrackedSchedule> tracked_;
  // The fault that was logged last, so that it is not logged again in every cycle.
  std::string fault_;
};

}  // namespace berth::torque
