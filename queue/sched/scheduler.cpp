#include "queue/sched/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>
#include <optional>
#include <utility>

#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/torque/library.hpp"
#include "maui_policy/resource_list.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/sched/cycle_timer.hpp"
#include "queue/sched/deferrals.hpp"
#include "queue/sched/dry_run.hpp"
#include "queue/sched/early_signals.hpp"
#include "queue/sched/job_comments.hpp"
#include "queue/sched/job_starts.hpp"
#include "queue/sched/schedule_loader.hpp"
#include "queue/sched/server_listener.hpp"
#include "queue/sched/usage_log.hpp"
#include "queue/site_sources.hpp"

namespace berth::torque {
namespace {

// Nothing can be scheduled without the server's state, so the scheduler waits for it. A second thread tells
// the log if that takes long.
Snapshot await_snapshot(const SiteFile& site) {
  std::future<void> watchdog;
  // However this function ends, the promise ends first, and that releases the thread.
  std::promise<void> taking;
  watchdog = std::async(std::launch::async, [ended = taking.get_future()] {
    if (ended.wait_for(answer_timeout) == std::future_status::ready) return;
    log_line(
        fmt::format("Torque's server has not listed its jobs and nodes in {} s. No job starts until it has.",
                    answer_timeout.count()));
    ended.wait();
    log_line("The wait for Torque's server is over.");
  });
  return take_snapshot(Client(site));
}

// The site file as it is now, with the command line's overrides.
SiteFile current_site(const SchedulerOptions& options) {
  SiteFile site = this_site();
  if (!options.prefix.empty()) site.prefix = options.prefix;
  if (!options.config.empty()) site.config = options.config;
  return site;
}

// Runs the cycle that scheduler.hpp describes, and connects its parts.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options) : options_(std::move(options)) {
    // This throws now, and not in every cycle, if Torque's library cannot be loaded.
    find_symbol(site_, "pbs_connect");
    if (!options_.dry_run) {
      listener_.emplace(loop_, options_.address, [this] { timer_.request(); });
      std::filesystem::create_directories(site_.state);
      usage_.emplace(std::filesystem::path(site_.state) / "usage.db");
    }
    loop_.on_signals({SIGINT, SIGTERM}, [this](int) { loop_.stop(); });
    loop_.on_signals({SIGHUP}, [this](int) { timer_.request(); });
  }

  void run() {
    log_line(listener_ ? "Listening on " + listener_->address()
                       : "This is a dry run: it starts and changes nothing.");
    timer_.request();
    loop_.run();
  }

 private:
  // Returns the time until the next cycle is due.
  Seconds try_cycle() {
    try {
      const Seconds until_next = cycle();
      if (!std::exchange(fault_, "").empty()) log_line("Scheduling again.");
      return until_next;
    } catch (const std::exception& fault) {
      // A lasting fault needs no quick retry, because a server that comes back calls the scheduler.
      if (std::exchange(fault_, fault.what()) == fault_) return options_.interval;
      log_line(fault_);
      return Seconds(1);
    }
  }

  Seconds cycle() {
    while (reap_child()) continue;
    Snapshot snapshot = await_snapshot(site_);
    starts_.amend(snapshot);
    const Time now = seconds_now();
    record_usage(snapshot, now);
    loader_.reload_if_changed(snapshot, now, usage_);
    TrackedSchedule& tracked = loader_.tracked();
    if (options_.dry_run) {
      dry_run_.step(tracked, snapshot, now);
      return options_.interval;
    }

    deferrals_.update(snapshot, now);
    tracked.update(snapshot, now, deferrals_.reasons(now));
    const Time next_signal = signals_.send_due(snapshot, now);
    start_jobs(tracked, now);
    const bool all_commented = comments_.renew(tracked, snapshot, now);
    make_calls();
    const Time next = std::min({deferrals_.next_end(now), tracked.schedule().next_event(now), next_signal});
    return all_commented ? std::min(next, now + options_.interval) - now : Seconds{};
  }

  // This must come before a reload, because only the old schedule knows which jobs were running.
  void record_usage(const Snapshot& snapshot, Time now) {
    if (!usage_ || !loader_.is_loaded()) return;
    const TrackedSchedule& tracked = loader_.tracked();
    usage_->record(tracked.ended_jobs(snapshot, now), tracked.site().policy.fair_share, now);
  }

  void start_jobs(TrackedSchedule& tracked, Time now) {
    for (const JobKey key : run_cycle(tracked.schedule(), now).started) {
      tracked.confirm_start(key, now);
      const Job& job = tracked.job(key);
      starts_.add(job, {job.id, start_attributes(tracked.schedule(), key), location_of(job.hosts)});
    }
  }

  void make_calls() {
    starts_.send_ready();
    comments_.send_next();
  }

  void start_finished(const Job& job, const CallResult& result) {
    const std::string location = location_of(job.hosts);
    if (result.kind == CallResult::Kind::done) {
      // The next cycle learns from the server when the job's signal is due.
      if (parse_resource_list(job.resources).signal) timer_.request();
      return log_line(fmt::format("Started job {} on {}.", job.id, location));
    }
    if (result.kind == CallResult::Kind::failed) {
      // The next snapshot shows whether the job has started all the same.
      deferrals_.add(job, fmt::format("Its start on {} failed: {}", location, first_line(result.text)),
                     seconds_now());
    } else if (result.code == unknown_job || result.code == wrong_state) {
      log_line(fmt::format("Job {} was deleted or changed before it could start.", job.id));
    } else {
      deferrals_.add(job, fmt::format("The server refused to start it on {}: {}.", location, result.text),
                     seconds_now());
    }
    undo_start(job);
  }

  // Removes the job as of its start, so that it is charged nothing, and offers its slots to other jobs.
  void undo_start(const Job& job) {
    loader_.tracked().forget(job.key, job.started.value());
    timer_.request();
  }

  SchedulerOptions options_;
  SiteFile site_ = current_site(options_);
  ScheduleLoader loader_{[this] { return sources_of(current_site(options_)); }};
  // A dry run has neither of these two. The listener's socket must outlive the loop that watches it.
  std::optional<ServerListener> listener_;
  std::optional<UsageLog> usage_;
  EventLoop loop_;
  CycleTimer timer_{loop_, [this] { return std::min(try_cycle(), options_.interval); }};
  Deferrals deferrals_;
  ServerCalls calls_{loop_, site_.prefix, [this] { make_calls(); }};
  JobStarts starts_{
      loop_,
      calls_,
      {.finished = [this](const Job& job, const CallResult& result) { start_finished(job, result); },
       .withdrawn = [this](const Job& job) { undo_start(job); },
       .nodes_changed = [this] { timer_.request(); }}};
  JobComments comments_{calls_};
  EarlySignals signals_{calls_};
  DryRun dry_run_;
  // The fault that was logged last, so that it is not logged again in every cycle.
  std::string fault_;
};

}  // namespace

std::string scheduler_address() { return host_name() + ":" + scheduler_port; }

void run_scheduler(const SchedulerOptions& options) { Scheduler(options).run(); }

}  // namespace berth::torque
