#include "queue/server/running_jobs.hpp"

#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "queue/server/spool.hpp"

namespace berth::embedded {
namespace {

constexpr Seconds measuring_interval{5};

void tell_to_suspend(const Home& home, JobKey key) {
  tell_shepherd(home, key, {ShepherdRequest::stop_clock});
  tell_shepherd(home, key, {ShepherdRequest::signal, SIGSTOP});
}

NodeMeasurement measure_this_machine() {
  NodeMeasurement measurement;
  if (double load = 0; ::getloadavg(&load, 1) == 1) measurement.load_average = load;
  const std::string text = read_file("/proc/meminfo");
  std::map<std::string_view, std::int64_t> kibibytes;
  for (const Line& line : content_lines(text))
    kibibytes[words(line.text).front()] = parse_integer(words(line.text).at(1)).value_or(0);
  if (kibibytes.contains("MemAvailable:"))
    measurement.memory_in_use = Bytes{(kibibytes["MemTotal:"] - kibibytes["MemAvailable:"]) << 10};
  return measurement;
}

}  // namespace

void stop_job(const Home& home, JobTable& job_table, JobKey key, JobAction action, const std::string& why,
              bool preempted) {
  Job job = job_table.running().at(key);
  job.comment = stop_comment(action, why);
  if (action != JobAction::suspend) {
    leave_reason(home, key, job.comment);
    return tell_shepherd(home, key,
                         {action == JobAction::requeue ? ShepherdRequest::rerun : ShepherdRequest::cancel,
                          usual_grace.count()});
  }
  job.suspended = true;
  if (preempted) job.preempted_at = seconds_now();
  job_table.save({job});
  if (preempted) return tell_to_suspend(home, key);
  tell_shepherd(home, key, {ShepherdRequest::signal, SIGSTOP});
}

void resume_job(const Home& home, JobTable& job_table, JobKey key) {
  Job job = job_table.running().at(key);
  job.suspended = false;
  job.time_suspended += seconds_now() - std::exchange(job.preempted_at, std::nullopt).value();
  job.comment = "Resumed after preemption.";
  job_table.save({job});
  tell_shepherd(home, key, {ShepherdRequest::signal, SIGCONT});
}

void repeat_suspensions(const Home& home, const JobTable& job_table) {
  for (const auto& [key, job] : job_table.running()) {
    if (job.preempted_at) {
      tell_to_suspend(home, key);
    } else if (job.time_suspended > Seconds{} && !job.suspended) {
      tell_shepherd(home, key, {ShepherdRequest::signal, SIGCONT});
    }
  }
}

Time UsageMonitor::check(const Home& home, JobTable& job_table, bool has_real_node, Time now) {
  Schedule& schedule = job_table.schedule();
  const bool watches_load = has_real_node && needs_measurements(job_table.site());
  if (watches_load) loads_.update(schedule, 0, measure_this_machine(), now);
  // Each shepherd ends its job at its walltime, which is sooner than any JOBMAXOVERRUN would.
  const bool watches_jobs = !schedule.policy().usage_rules.empty();
  if (watches_jobs && now >= next_enforcement_) {
    next_enforcement_ = now + measuring_interval;
    enforcer_.prune(schedule);
    for (auto [key, job] : std::map(job_table.running())) {
      note_use(job, read_use(home, key));
      if (const auto violation = job.suspended ? std::nullopt
                                               : enforcer_.check(schedule, job_table.pending_job(job),
                                                                 measured_use_of(job), now))
        stop_job(home, job_table, key, violation->action, "because " + violation->why, false);
    }
  }
  return (watches_load || watches_jobs) && !schedule.jobs().empty() ? now + measuring_interval : forever;
}

}  // namespace berth::embedded
