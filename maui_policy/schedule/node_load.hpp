#pragma once

#include <map>
#include <optional>
#include <string>

#include "maui_policy/schedule/schedule.hpp"

namespace berth {

// What a node's kernel reports. A value is absent if the node has not reported it.
struct NodeMeasurement {
  std::optional<double> load_average;
  std::optional<Bytes> memory_in_use;
};

// Whether anything in the site's policy depends on such measurements.
bool needs_measurements(const Site& site);

// Applies NODEAVAILABILITYPOLICY and MAXLOAD, by turning measurements into each node's Overload.
class NodeLoadMonitor {
 public:
  // Call this before each cycle.
  void update(Schedule& schedule, NodeIndex index, const NodeMeasurement& measurement, Time now);

 private:
  // The most that jobs have had on a node lately. The load average takes minutes to fall after a job has
  // ended, and must not keep the next job from the node meanwhile.
  struct RecentUse {
    Slots slots;
    Bytes memory;
    Time until;
  };

  std::map<std::string, RecentUse> recent_;
};

}  // namespace berth
