#include "queue/sched/scheduler.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <csignal>

#include <future>

#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "base/tcp.hpp"
#include "base/text.hpp"
#include "managers/torque/library.hpp"
#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/cluster_engine.hpp"
#include "queue/sched/deferrals.hpp"
#include "queue/sched/dry_run.hpp"
#include "queue/sched/job_comments.hpp"
#include "queue/sched/job_starts.hpp"
#include "queue/sched/usage_log.hpp"

namespace berth::torque {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

// Anyone can call the port, so calls cannot make cycles follow closer than this.
constexpr milliseconds shortest_rest{100};

// What a job is told as it starts: why it is there, and what its prologues cannot see for themselves.
Attributes start_attributes(const Schedule& schedule, JobKey key) {
  const Schedule::Entry& entry = schedule.jobs().at(key);
  Placement placement;
  bool alone = true;
  for (const Allotment& host : schedule.stay_of(key).hosts) {
    placement.push_back({host.node, host.slots});
    alone = alone && host.access == Access::single_job;
  }
  Attributes changes = {{"comment", printable(explain_placement(entry.profile.footprint.shape->request,
                                                                placement, schedule.policy().placement))}};
  if (alone || !entry.demand().shares_contexts) {
    changes["Variable_List"] = fmt::format("{}={}:{}", hint_variable, alone ? alone_hint : "",
                                           entry.demand().shares_contexts ? "" : unshared_hint);
  }
  return changes;
}

// Nothing can be scheduled without the server's state, so the scheduler waits for it. A second thread tells
// the log if that takes long.
Survey await_survey(const SiteFile& site) {
  std::future<void> watchdog;
  // However this function ends, the promise ends first, and that releases the thread.
  std::promise<void> surveying;
  watchdog = std::async(std::launch::async, [ended = surveying.get_future()] {
    if (ended.wait_for(answer_timeout) == std::future_status::ready) return;
    log_line(
        fmt::format("Torque's server has not listed its jobs and nodes in {} s. No job starts until it has.",
                    answer_timeout.count()));
    ended.wait();
    log_line("The wait for Torque's server is over.");
  });
  return take_survey(Client(site));
}

class Scheduler {
 public:
  explicit Scheduler(SchedulerOptions options)
      : options_(std::move(options)), sources_(sources_of(current_site())) {
    find_symbol(site_, "pbs_connect");
    if (!options_.dry_run) {
      listener_ = listen_for_server();
      std::filesystem::create_directories(site_.state);
      usage_.emplace(std::filesystem::path(site_.state) / "usage.db");
      await_call();
    }
    loop_.on_signals({SIGINT, SIGTERM}, [this](int) { loop_.stop(); });
    loop_.on_signals({SIGHUP}, [this](int) { wake_in({}); });
  }

  void run() {
    log_line(options_.dry_run ? "This is a dry run: it starts and changes nothing."
                              : "Listening on " + listener_.address);
    wake_in({});
    loop_.run();
  }

 private:
  SiteFile current_site() const {
    SiteFile site = this_site();
    if (!options_.prefix.empty()) site.prefix = options_.prefix;
    if (!options_.config.empty()) site.config = options_.config;
    return site;
  }

  ListeningSocket listen_for_server() const {
    try {
      ListeningSocket listener = listen_on(options_.address);
      ::fcntl(listener.socket.get(), F_SETFL, O_NONBLOCK);
      return listener;
    } catch (const Error& fault) {
      throw Error(fault.what(), "If Maui or another scheduler is running, stop it first, or add --dry-run.");
    }
  }

  // What the server says does not matter: each cycle looks at everything.
  void await_call() {
    loop_.when_readable(listener_.socket.get(), [this] {
      const auto call =
          std::make_shared<Fd>(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      // The server logs an alert if it cannot write.
      loop_.after(Seconds(1), [call] {});
      wake_in({});
      loop_.after(shortest_rest / 10, [this] { await_call(); });
    });
  }

  void wake_in(milliseconds delay) {
    const Clock::time_point time = std::max(Clock::now() + delay, last_cycle_ + shortest_rest);
    if (time >= next_cycle_) return;
    next_cycle_ = time;
    loop_.after(std::chrono::ceil<milliseconds>(time - Clock::now()), [this, time] {
      if (next_cycle_ != time) return;
      next_cycle_ = Clock::time_point::max();
      const Seconds rest = try_cycle();
      last_cycle_ = Clock::now();
      wake_in(std::min(rest, options_.interval));
    });
  }

  // Gives the time until the next is due.
  Seconds try_cycle() {
    try {
      const Seconds rest = cycle();
      if (!std::exchange(fault_, "").empty()) log_line("Scheduling again.");
      return rest;
    } catch (const std::exception& fault) {
      // A server that comes back calls.
      if (std::exchange(fault_, fault.what()) == fault_) return options_.interval;
      log_line(fault_);
      return Seconds(1);
    }
  }

  Seconds cycle() {
    while (reap_child()) continue;
    Survey survey = await_survey(site_);
    starts_.amend(survey);
    const Time now = seconds_now();
    if (mirror_) record_usage(mirror_->ended_jobs(survey, now), now);
    follow_config(survey, now);
    if (options_.dry_run) {
      dry_run_.step(*mirror_, survey, now);
      return options_.interval;
    }
    setbacks_.follow(survey, now);
    mirror_->follow(survey, now, setbacks_.reasons(now));
    start_jobs(now);
    const bool all_told = comments_.renew(*mirror_, survey, now);
    make_calls();
    const Time next = std::min(setbacks_.next_end(now), mirror_->schedule().next_event(now));
    return all_told ? std::min(next, now + options_.interval) - now : Seconds{};
  }

  // A bad config is logged, and the last good one stays.
  void follow_config(const Survey& survey, Time now) {
    const auto rebuild = [&](const SiteSources& sources) {
      if (mirror_ && mirror_->suits(survey, sources)) return;
      const Seconds span = site_of(survey, sources).policy.fair_share.memory_span();
      auto fresh = std::make_unique<Mirror>(
          survey, sources, now, usage_ && span > Seconds{} ? usage_->since(now - span) : std::vector<Job>{});
      for (const Finding& finding : fresh->site().findings) {
        if (finding.needs_attention() && (!mirror_ || sources.maui.text != sources_.maui.text))
          log_line(to_string(finding));
      }
      mirror_ = std::move(fresh);
      sources_ = sources;
      log_line(fmt::format("The policy is {}, on {}.", title(mirror_->site().policy.placement.match),
                           counted(std::ssize(survey.nodes), "node")));
    };
    try {
      rebuild(sources_of(current_site()));
      config_fault_.clear();
    } catch (const Error& fault) {
      if (!mirror_) throw;
      if (std::exchange(config_fault_, fault.what()) != config_fault_)
        log_line("Keeping the last good config: " + config_fault_);
      rebuild(SiteSources(sources_));
    }
  }

  void record_usage(const std::vector<Job>& ended, Time now) {
    const Seconds span = mirror_->site().policy.fair_share.memory_span();
    if (usage_ && span > Seconds{} && !ended.empty())
      reporting_faults("berth", [&] { usage_->add(ended, now - span); });
  }

  void start_jobs(Time now) {
    Schedule& schedule = mirror_->schedule();
    for (const JobKey key : run_cycle(schedule, now)) {
      mirror_->confirm_start(key, now);
      const Job& job = mirror_->job(key);
      starts_.add(job, {job.id, start_attributes(schedule, key), location_of(job.hosts)});
    }
  }

  void make_calls() {
    starts_.send_ready();
    comments_.send_next();
  }

  void start_finished(const Job& job, const CallResult& result) {
    const std::string location = location_of(job.hosts);
    if (result.kind == CallResult::Kind::done)
      return log_line(fmt::format("Started job {} on {}.", job.id, location));
    if (result.kind == CallResult::Kind::failed) {
      // The next survey tells whether it has started all the same.
      setbacks_.add(job, fmt::format("Its start on {} failed: {}", location, first_line(result.text)),
                    seconds_now());
    } else if (result.code == unknown_job || result.code == wrong_state) {
      log_line(fmt::format("Job {} was deleted or changed before it could start.", job.id));
    } else {
      setbacks_.add(job, fmt::format("The server refused to start it on {}: {}.", location, result.text),
                    seconds_now());
    }
    take_back(job);
  }

  // The job has used nothing, and its room goes to others.
  void take_back(const Job& job) {
    mirror_->forget(job.key, job.started.value());
    wake_in({});
  }

  SchedulerOptions options_;
  SiteFile site_ = current_site();
  SiteSources sources_;
  ListeningSocket listener_;
  EventLoop loop_;
  std::optional<UsageLog> usage_;
  std::unique_ptr<Mirror> mirror_;
  Setbacks setbacks_;
  ServerCalls calls_{loop_, site_.prefix, [this] { make_calls(); }};
  JobStarts starts_{loop_,
                    calls_,
                    {[this](const Job& job, const CallResult& result) { start_finished(job, result); },
                     [this](const Job& job) { take_back(job); }, [this] { wake_in({}); }}};
  JobComments comments_{calls_};
  DryRun dry_run_;
  std::string fault_;
  std::string config_fault_;
  Clock::time_point last_cycle_;
  Clock::time_point next_cycle_ = Clock::time_point::max();
};

}  // namespace

std::string scheduler_address() { return host_name() + ":" + scheduler_port; }

void run_scheduler(const SchedulerOptions& options) { Scheduler(options).run(); }

}  // namespace berth::torque
