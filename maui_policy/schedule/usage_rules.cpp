#include "maui_policy/schedule/usage_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace berth {
namespace {

// A job's mean use of cores says little at first, because CPU time is reported in whole seconds.
constexpr Seconds shortest_measurement{10};
// A job's scripts, launchers and progress threads take a little beyond its slots.
constexpr double tolerated_excess = 1.1;

std::string size_excess(std::string_view what, Bytes used, Bytes asked) {
  if (asked == Bytes{} || used <= asked) return {};
  return fmt::format("it uses {}mb of {}, and asked for {}", divide_rounding_up(used.count, 1 << 20), what,
                     size_text(asked));
}

// Says how the job is over its request for one resource. The result is empty if it is not.
std::string excess_of(UsageRule::Resource resource, const Request& request, const Schedule::Entry& entry,
                      const MeasuredUse& use, Seconds elapsed) {
  const std::int64_t slots = entry.resolved().slots.count;
  if (resource == UsageRule::Resource::memory)
    return size_excess("memory", use.memory, {entry.resolved().total(resource::memory)});
  if (resource == UsageRule::Resource::swap) {
    return size_excess("virtual memory", use.virtual_memory,
                       request.vmem.value_or(request.pvmem.value_or(Bytes{}) * slots));
  }
  if (elapsed < shortest_measurement) return {};
  const double cores = static_cast<double>(use.cpu_time.count()) / static_cast<double>(elapsed.count());
  return cores > tolerated_excess * static_cast<double>(slots)
             ? fmt::format("it uses {:.1f} cores, and asked for {}", cores, slots)
             : "";
}

std::optional<Seconds> overrun_for(const Credentials& credentials, const SchedulerPolicy& policy) {
  const CredentialRules* const queue = policy.rules_for(credentials, Credential::queue);
  return queue != nullptr && queue->overrun ? queue->overrun : policy.overrun;
}

}  // namespace

bool has_usage_rules(const SchedulerPolicy& policy) {
  const RulesByName& queues = policy.rules[Credential::queue];
  return !policy.usage_rules.empty() || policy.overrun || (queues.fallback && queues.fallback->overrun) ||
         std::ranges::any_of(queues.named,
                             [](const auto& queue) { return queue.second.overrun.has_value(); });
}

std::optional<UsageViolation> UsageEnforcer::check(const Schedule& schedule, const PendingJob& job,
                                                   const MeasuredUse& use, Time now) {
  const Schedule::Entry& entry = schedule.jobs().at(job.key);
  Watched& watched = watched_[job.key];
  if (watched.is_reported) return std::nullopt;
  const auto report = [&](JobAction action, std::string why) {
    watched.is_reported = true;
    return UsageViolation{action, std::move(why)};
  };

  const TimeSpan span = entry.span.value();
  if (const auto overrun = overrun_for(job.credentials, schedule.policy());
      overrun && now > span.end + *overrun) {
    return report(JobAction::cancel,
                  fmt::format("it has run {} past its walltime of {}", clock_text(now - span.end),
                              clock_text(entry.position.walltime)));
  }
  for (const UsageRule& rule : schedule.policy().usage_rules) {
    std::string why = excess_of(rule.resource, job.request, entry, use, now - span.start);
    if (why.empty()) {
      watched.over_since.erase(rule.resource);
    } else if (now >= watched.over_since.try_emplace(rule.resource, now).first->second + rule.grace) {
      // A job that cannot run again is left to its owner to submit again.
      const bool cannot_requeue = rule.action == JobAction::requeue && !job.rerunnable;
      return report(cannot_requeue ? JobAction::cancel : rule.action, std::move(why));
    }
  }
  return std::nullopt;
}

void UsageEnforcer::prune(const Schedule& schedule) {
  std::erase_if(watched_, [&](const auto& watched) {
    const auto entry = schedule.jobs().find(watched.first);
    return entry == schedule.jobs().end() || entry->second.state != Schedule::State::running;
  });
}

}  // namespace berth
