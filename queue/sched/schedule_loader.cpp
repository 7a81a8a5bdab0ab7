#include "queue/sched/schedule_loader.hpp"

#include <fmt/format.h>

#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "queue/site_sources.hpp"

namespace berth::torque {

ScheduleLoader::ScheduleLoader(std::function<SiteSources()> read_sources)
    : read_sources_(std::move(read_sources)), sources_(read_sources_()) {
  check_access_is_enforced(read_site(sources_));
}

void ScheduleLoader::reload_if_changed(const Snapshot& snapshot, Time now, std::optional<UsageLog>& usage) {
  try {
    load(read_sources_(), snapshot, now, usage);
    fault_.clear();
  } catch (const Error& fault) {
    if (!tracked_) throw;
    if (std::exchange(fault_, fault.what()) != fault_) log_line("Keeping the last good config: " + fault_);
    // The server's side may have changed all the same.
    load(SiteSources(sources_), snapshot, now, usage);
  }
}

void ScheduleLoader::load(const SiteSources& sources, const Snapshot& snapshot, Time now,
                          std::optional<UsageLog>& usage) {
  if (tracked_ && tracked_->is_built_for(snapshot, sources)) return;
  const Site site = site_of(snapshot, sources);
  check_access_is_enforced(site);
  SiteSources with_history = sources;
  reporting_faults("berth", [&] { read_fair_share_files(with_history); });
  auto fresh = std::make_unique<TrackedSchedule>(
      snapshot, std::move(with_history), now,
      usage ? usage->history(site.policy.fair_share, now) : std::vector<Job>{});
  for (const Finding& finding : fresh->site().findings) {
    if (finding.needs_attention() &&
        (!tracked_ || sources.maui != sources_.maui || sources.includes != sources_.includes))
      log_line(to_string(finding));
  }
  tracked_ = std::move(fresh);
  sources_ = sources;
  log_line(fmt::format("The policy is {}, on {}.", title(tracked_->site().policy.placement.match),
                       counted(std::ssize(snapshot.nodes), "node")));
}

}  // namespace berth::torque
