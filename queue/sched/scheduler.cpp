#include "queue/sched/scheduler.hpp"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <future>
#include <optional>
#include <utility>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "managers/pbs/library.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/administrative_reservations.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/sched/command_listener.hpp"
#include "queue/sched/cycle_timer.hpp"
#include "queue/sched/dry_run.hpp"
#include "queue/sched/job_cache.hpp"
#include "queue/sched/missed_ends.hpp"
#include "queue/sched/schedule_loader.hpp"
#include "queue/sched/server_listener.hpp"
#include "queue/sched/torque_backend.hpp"
#include "queue/sched/usage_log.hpp"
#include "queue/site_sources.hpp"

namespace berth::torque {
namespace {

// Nothing can be scheduled without the server's state, so the scheduler waits for it. A second thread tells
// the log if that takes long.
Snapshot await_snapshot(const std::function<Snapshot()>& take) {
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
  return take();
}

// The site file as it is now, with the command line's overrides.
SiteFile current_site(const SchedulerOptions& options) {
  SiteFile site = this_site();
  site.manager = Manager::torque;
  if (!options.prefix.empty()) site.prefix = options.prefix;
  if (!options.config.empty()) site.config = options.config;
  return site;
}

// Runs the cycle that scheduler.hpp describes, and connects its parts.
class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options) : options_(std::move(options)) {
    // This throws now, and not in every cycle, if Torque's library cannot be loaded.
    pbs::find_symbol(site_, "pbs_connect");
    if (!options_.dry_run) {
      listener_.emplace(
          loop_, options_.address,
          ServerListener::Handlers{[this] { timer_.request(); }, [this] { return framed_state(); }});
      std::filesystem::create_directories(site_.state);
      steering_ = usage_.emplace(std::filesystem::path(site_.state) / "usage.db").steering();
      commands_.emplace(loop_, site_,
                        CommandListener::Handlers{std::bind_front(&Scheduler::is_manager, this),
                                                  std::bind_front(&Scheduler::perform, this)});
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
    Snapshot snapshot = await_snapshot([this] { return read_server(); });
    const Time now = seconds_now();
    managers_ = snapshot.managers;
    backend_.amend(snapshot, now);
    if (usage_) record_usage(snapshot, now);
    loader_.reload_if_changed(snapshot, now, usage_);
    if (options_.dry_run) {
      dry_run_.step(loader_.tracked(), snapshot, now);
      return options_.interval;
    }
    const Time next = backend_.run_cycle(snapshot, now);
    forget_priorities_of_gone_jobs(snapshot);
    if (loader_.tracked().site().policy.fair_share.history_length() > Seconds{})
      reporting_faults("berth", [this] { usage_->note_running(loader_.tracked().running_jobs()); });
    return std::min(next, now + options_.interval) - now;
  }

  Snapshot read_server() {
    const Client server(site_);
    Snapshot snapshot = take_snapshot(server, [&] { return jobs_.current_jobs(server); });
    if (listener_ && snapshot.scheduler_contact != to_string(listener_->contact()))
      announce(server, snapshot.scheduler_contact);
    return snapshot;
  }

  // Tells commands how to reach this scheduler. A fault here must not stop the scheduling.
  void announce(const Client& server, const std::string& present_value) {
    try {
      if (!present_value.empty() && !parse_contact(present_value))
        throw Error("the site uses it for something else.");
      server.set_server_attribute(contact_attribute, to_string(listener_->contact()));
    } catch (const Error& fault) {
      if (std::exchange(has_failed_to_announce_, true)) return;
      log_line(fmt::format(
          "Commands such as showq cannot reach this scheduler, because it cannot set {} on the server: {}",
          contact_attribute, first_line(fault.what())));
    }
  }

  // This must come before a reload, because only the old schedule knows which jobs were running.
  void record_usage(const Snapshot& snapshot, Time now) {
    if (!loader_.is_loaded())
      return usage_->add(missed_ends(usage_->last_seen_running(), snapshot, site_, now), Time{});
    const TrackedSchedule& tracked = loader_.tracked();
    usage_->record(tracked.ended_jobs(snapshot, now), tracked.site().policy.fair_share, now);
  }

  void forget_priorities_of_gone_jobs(const Snapshot& snapshot) {
    std::map<JobKey, SystemPriority> kept;
    for (const TorqueJob& reported : snapshot.jobs) {
      if (!reported.job.ended && reported.job.system_priority.value != 0)
        kept[reported.job.key] = reported.job.system_priority;
    }
    if (std::exchange(steering_.priorities, kept) != kept)
      reporting_faults("berth", [this] { usage_->save(steering_); });
  }

  // The job itself, or the waiting members of an array. It throws if there are none.
  std::vector<JobKey> waiting_jobs(JobKey named) {
    std::vector<JobKey> keys;
    for (const TorqueJob& reported : jobs_.current_jobs(Client(site_))) {
      const Job& job = reported.job;
      if ((job.key == named || job_key(number_of(job.key)) == named) && !job.started && !job.ended)
        keys.push_back(job.key);
    }
    if (keys.empty()) throw Error(fmt::format("there is no waiting job {}.", short_id(named)));
    return keys;
  }

  std::string framed_state() {
    if (!loader_.is_loaded()) return {};
    SchedulerState state = loader_.tracked().state(seconds_now());
    state.steering = steering_;
    return frame(state);
  }

  bool is_manager(const std::string& user) const {
    const auto& admins =
        loader_.is_loaded() ? loader_.tracked().site().policy.administrators : std::vector<std::string>{};
    return std::ranges::count(admins, user) > 0 || std::ranges::count(admins, "ALL") > 0 ||
           is_listed_manager(managers_, user, host_name());
  }

  // Carries out a command of scheduler_link.hpp, between two cycles. The first gives it the server's present
  // state, and the second makes the change show in the very next command.
  Json perform(const std::string& user, const std::string& name, const Json& arguments) {
    cycle();
    Steering changed = steering_;
    if (name == "reserve") {
      add_reservation(changed.reservations, arguments.get<ReservationRules>(), loader_.tracked().site(),
                      seconds_now());
    } else if (name == "unreserve") {
      remove_reservation(changed.reservations, arguments.get<std::string>());
    } else if (name == "set_system_priority") {
      for (const JobKey job : waiting_jobs(arguments.at("job").get<JobKey>()))
        changed.priorities[job] = arguments.at("priority").get<SystemPriority>();
    } else if (name == "run") {
      backend_.force_start(arguments.at("job").get<JobKey>(),
                           arguments.at("hosts").get<std::vector<std::string>>(), seconds_now());
    } else {
      throw Error(fmt::format("the running `berth sched` does not know the command {}.", quote(name)),
                  "Restart it.");
    }
    usage_->save(changed);
    steering_ = std::move(changed);
    log_line(fmt::format("{} has given the command {} {}", user, name,
                         arguments.dump(-1, ' ', false, Json::error_handler_t::replace)));
    timer_.request(try_cycle());
    return name == "reserve" ? Json(steering_.reservations.back().name) : Json();
  }

  SchedulerOptions options_;
  SiteFile site_ = current_site(options_);
  ScheduleLoader loader_{[this] { return sources_of(current_site(options_)); }};
  EventLoop loop_;
  // A dry run has none of these three.
  std::optional<UsageLog> usage_;
  std::optional<ServerListener> listener_;
  std::optional<CommandListener> commands_;
  CycleTimer timer_{loop_, [this] { return std::min(try_cycle(), options_.interval); }};
  Steering steering_;
  JobCache jobs_;
  TorqueBackend backend_{loop_,
                         site_.prefix,
                         loader_,
                         steering_,
                         {.request_cycle = [this] { timer_.request(); },
                          .job_changed = [this](const std::string& job) { jobs_.note_change(job); },
                          .save_steering = [this] { usage_->save(steering_); }}};
  DryRun dry_run_;
  // The server's attribute of that name.
  std::string managers_;
  bool has_failed_to_announce_ = false;
  // The fault that was logged last, so that it is not logged again in every cycle.
  std::string fault_;
};

}  // namespace

std::string scheduler_address() { return host_name() + ":" + scheduler_port; }

void run_scheduler(const SchedulerOptions& options) { Scheduler(options).run(); }

}  // namespace berth::torque
