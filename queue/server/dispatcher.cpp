#include "queue/server/dispatcher.hpp"

#include <utility>

#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/job_environment.hpp"
#include "queue/server/shepherd.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth::embedded {
namespace {

// Sysfs, a ledger and a full disk send no word when they get better.
constexpr Seconds retry_interval{2};
constexpr Seconds longest_sleep{10};

}  // namespace

Dispatcher::Dispatcher(EventLoop& loop, Home home, std::function<void(const Job&)> job_ended)
    : loop_(loop), home_(std::move(home)), job_ended_(std::move(job_ended)), store_(home_.database()) {}

Roster& Dispatcher::roster() const {
  if (!roster_) throw Error("the queue has no nodes yet.", "Run `berth up`.");
  return *roster_;
}

bool Dispatcher::is_running(const std::string& id) const {
  const auto parsed = parse_job_id(id);
  const auto job = parsed ? roster_->running().find(parsed->key) : roster_->running().end();
  return job != roster_->running().end() && job->second.id == id;
}

void Dispatcher::adopt(const Setup& setup) {
  Site site = site_of(setup);
  auto pool = std::make_unique<NodePool>(home_.root, setup, site.cluster);
  // Only to see that the adapters and ledgers can be read.
  NodePool(*pool).refresh([](const std::string&) { return true; });
  auto roster = std::make_unique<Roster>(store_, std::move(site), [this](const Job& job) {
    start_faults_.erase(job.key);
    job_ended_(job);
  });
  store_.save(setup);
  setup_ = setup;
  pool_ = std::move(pool);
  if (std::exchange(roster_, std::move(roster)) == nullptr) {
    for (const auto& [key, job] : std::map(roster_->running())) watch(key, store_.shepherd(key));
    // A server that died in the middle of a start has left grants for a job that does not run.
    pool_->tidy([this](const std::string& id) {
      const auto job = roster_->find(id);
      return job && job->id == id && job->state != JobState::running;
    });
  }
  roster_->settle_dependencies();
  refresh_nodes();
  changed_ = true;
}

void Dispatcher::refresh_nodes() {
  for (const NodeIndex node : pool_->refresh([this](const std::string& id) { return is_running(id); })) {
    roster().schedule().update(node, pool_->cluster()[node]);
    changed_ = true;
  }
}

void Dispatcher::schedule() {
  if (!roster_ || !changed_) return;
  Schedule& schedule = roster_->schedule();
  const Time now = seconds_now();
  schedule.set_utc_offset(utc_offset(now));
  while (std::exchange(changed_, false)) {
    for (const JobKey key : run_cycle(schedule, now))
      reporting_faults("job " + short_id(key), [&] { start(key); });
  }
  const bool must_look_again = pool_->held_from_outside() && !schedule.lines().empty();
  wake_at(std::min(schedule.next_event(now), must_look_again ? now + retry_interval : forever));
}

void Dispatcher::wake_at(Time time) {
  if (time == forever) return;
  // The calendar may jump, and the timer does not follow it. So a long sleep is taken in pieces.
  const auto delay = std::chrono::ceil<std::chrono::milliseconds>(
      std::min(time, seconds_now() + longest_sleep) - std::chrono::system_clock::now());
  const Clock::time_point wake = Clock::now() + delay;
  if (wake + std::chrono::milliseconds(100) >= next_wake_) return;
  next_wake_ = wake;
  loop_.after(delay, [this, wake] {
    if (next_wake_ != wake) return;
    next_wake_ = Clock::time_point::max();
    changed_ = true;
    if (pool_->held_from_outside()) reporting_faults("queue", [this] { refresh_nodes(); });
    schedule();
  });
}

bool Dispatcher::start(JobKey key) {
  Schedule& schedule = roster_->schedule();
  const Job waiting = roster_->job(key);
  const std::vector<Allotment> allotments = schedule.stay_of(key).hosts;
  Job job = waiting;
  WaitingShepherd shepherd;
  try {
    auto allocation = pool_->reserve(job.id, allotments, schedule.jobs().at(key).demand().shares_contexts);
    if (!allocation) {
      // If the ledger shows why, the job may fit elsewhere at once.
      const bool was_changed = std::exchange(changed_, false);
      refresh_nodes();
      roster_->reschedule(waiting, changed_ || was_changed ? Time{} : seconds_now() + retry_interval);
      changed_ = true;
      return false;
    }
    const Request& request = schedule.jobs().at(key).profile.footprint.shape->request;
    Placement placement;
    for (const Allotment& host : allotments) placement.push_back({host.node, host.slots});
    job.state = JobState::running;
    job.hosts = std::move(allocation->hosts);
    job.started = schedule.stay_of(key).span.start;
    job.comment = explain_placement(request, placement, schedule.policy().placement);
    job.mpi_type = mpi_type(request, pool_->cluster()[placement.front().node], schedule.policy().placement);
    JobSpec spec = store_.spec(number_of(key));
    if (!job.output_pattern.empty() || !job.error_pattern.empty())
      expand_stream_paths(job, job_environment(job, spec, home_.node_file(key)));
    shepherd = start_shepherd(home_, job, std::move(spec),
                              pool_->agent(job.hosts.front().name).grant_of(job.id).value(),
                              allocation->pinned_cores);
    job.session = shepherd.process.pid;
    // Recorded before the script may run, so that no crash can make it run twice.
    roster_->record_start(job, shepherd.process);
  } catch (const std::exception& fault) {
    pool_->release(job.id, job.hosts);
    start_faults_[key] = fault.what();
    roster_->reschedule(waiting, seconds_now() + retry_interval);
    changed_ = true;
    throw;
  }
  start_faults_.erase(key);
  watch(key, shepherd.process);
  shepherd.begin();
  // Jobs may depend on its start.
  changed_ = true;
  return true;
}

std::string Dispatcher::start_fault(JobKey key) const {
  const auto fault = start_faults_.find(key);
  return fault == start_faults_.end() ? "" : fault->second;
}

void Dispatcher::watch(JobKey key, const ProcessIdentity& shepherd) {
  if (Fd process = open_process(shepherd)) {
    loop_.when_readable(std::move(process), [this, key, shepherd](Fd) {
      note_end(key, shepherd);
      schedule();
    });
  } else {
    note_end(key, shepherd);
  }
}

// On a full disk the job counts as running until its end can be written down.
void Dispatcher::note_end(JobKey key, const ProcessIdentity& shepherd) {
  reporting_faults("queue", [&] { shepherd_ended(key, shepherd); });
  if (!roster_->running().contains(key)) return;
  loop_.after(retry_interval, [this, key, shepherd] {
    note_end(key, shepherd);
    schedule();
  });
}

void Dispatcher::shepherd_ended(JobKey key, const ProcessIdentity& shepherd) {
  Job job = roster_->running().at(key);
  const auto ending = read_ending(home_, key);
  if (!ending) end_orphans_of(shepherd);
  // Virtual nodes have a ledger each, but one /dev/shm.
  const auto others_since = [&] {
    FileTime oldest = FileTime::max();
    for (const auto& [other_key, other] : roster_->running()) {
      if (other_key != key) oldest = std::min<FileTime>(oldest, other.started.value() - Seconds(1));
    }
    return oldest;
  };
  const auto release = [&] { pool_->release(job.id, job.hosts, {ending.has_value(), others_since}); };
  changed_ = true;
  if (ending && !ending->began) {
    release();
    return roster_->record_return(job);
  }

  const Ending outcome = ending.value_or(
      Ending{.exit_status = exit_status::lost,
             .comment = "The job was lost: its shepherd was killed, or the machine restarted.",
             .time = seconds_now()});
  job.state = JobState::complete;
  job.suspended = false;
  job.exit_status = outcome.exit_status;
  job.cpu_time = outcome.cpu_time;
  job.ended = std::max(outcome.time, job.started.value());
  if (!outcome.comment.empty()) job.comment = outcome.comment;
  try {
    roster_->record_ends({job}, release);
  } catch (const Error&) {
    // The job's own scratch files may be what fills the disk. They can go once its ending is safe in the
    // spool.
    if (ending) flush_ending(home_, key);
    release();
    throw;
  }
  remove_tempdir(home_.spool(key));
}

}  // namespace berth::embedded
