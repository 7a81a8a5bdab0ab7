#include "queue/engines/torque/scheduler_state.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "maui_policy/config/setting.hpp"

namespace berth::torque {

void apply(const Steering& steering, Snapshot& snapshot) {
  snapshot.reservations = steering.reservations;
  if (steering.priorities.empty() && steering.suspensions.empty()) return;
  for (TorqueJob& reported : snapshot.jobs) {
    Job& job = reported.job;
    if (const auto priority = steering.priorities.find(job.key); priority != steering.priorities.end())
      job.system_priority = priority->second;
    const auto suspension = steering.suspensions.find(job.key);
    if (suspension == steering.suspensions.end() || !job.started) continue;
    job.time_suspended = suspension->second.earlier;
    if (job.suspended) job.preempted_at = suspension->second.since;
  }
}

std::string shareable_config(const SiteSources& sources) {
  std::vector<SourceText> files = sources.includes;
  files.insert(files.begin(), sources.maui);
  std::string text;
  for (const SourceText& file : files) {
    for (const auto& [where, line] : logical_lines(file.text, file.path)) {
      if (!may_hold_a_key(upper_case(trim(line)))) text += line + '\n';
    }
  }
  return text;
}

}  // namespace berth::torque
