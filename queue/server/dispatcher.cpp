#include "queue/server/dispatcher.hpp"

#include <utility>

#include "maui_policy/explain.hpp"
#include "maui_policy/schedule/cycle.hpp"
#include "queue/job_environment.hpp"
#include "queue/server/shepherd_launch.hpp"
#include "queue/server/spool.hpp"
#include "tempdirs/tempdir.hpp"

namespace berth::embedded {
namespace {

// No event announces that a link is up again, that another program has released a grant, or that a full disk
// has space. So the server polls for these.
constexpr Seconds retry_interval{2};
constexpr Seconds longest_sleep{10};

}  // namespace

Dispatcher::Dispatcher(EventLoop& loop, Home home, std::function<void(const Job&)> job_ended,
                       std::optional<StarterLink> starter)
    : loop_(loop),
      home_(std::move(home)),
      job_ended_(std::move(job_ended)),
      starter_(std::move(starter)),
      store_(home_.database()) {}

JobTable& Dispatcher::job_table() const {
  if (!job_table_) throw Error("the queue has no nodes yet.", "Run `berth up`.");
  return *job_table_;
}

bool Dispatcher::is_running(const std::string& id) const {
  const auto parsed = parse_job_id(id);
  const auto job = parsed ? job_table_->running().find(parsed->key) : job_table_->running().end();
  return job != job_table_->running().end() && job->second.id == id;
}

void Dispatcher::apply_config(const QueueConfig& config) {
  Site site = site_of(config);
  check_access_is_enforced(site);
  auto pool = std::make_unique<NodePool>(home_, config, site.cluster);
  // A copy is refreshed only to make sure that the adapters and ledgers can be read.
  NodePool(*pool).refresh([](const std::string&) { return true; });
  auto job_table = std::make_unique<JobTable>(store_, std::move(site), [this](const Job& job) {
    start_faults_.erase(job.key);
    job_ended_(job);
  });
  store_.save(config);
  config_ = config;
  pool_ = std::move(pool);
  if (std::exchange(job_table_, std::move(job_table)) == nullptr) {
    for (const auto& [key, job] : std::map(job_table_->running())) watch(key, store_.shepherd(key));
    reporting_faults("queue", [this] { repeat_suspensions(home_, *job_table_); });
    // The command that has started the server is answered first.
    loop_.after(std::chrono::milliseconds(100), [this] { archive_old_jobs(); });
    // A server that died in the middle of a start has left grants for a job that does not run.
    pool_->release_stale([this](const std::string& id) {
      const auto job = job_table_->stored().find(id);
      return job && job->id == id && job->state != JobState::running;
    });
  }
  job_table_->check_dependencies();
  refresh_nodes();
  changed_ = true;
}

void Dispatcher::archive_old_jobs() {
  bool has_more = false;
  reporting_faults("queue",
                   [&] { has_more = archiver_.move_some(home_, store_, *job_table_, seconds_now()); });
  loop_.after(has_more ? std::chrono::milliseconds(100) : std::chrono::hours(6),
              [this] { archive_old_jobs(); });
}

void Dispatcher::refresh_nodes() {
  for (const NodeIndex node : pool_->refresh([this](const std::string& id) { return is_running(id); })) {
    job_table().schedule().update(node, pool_->cluster()[node]);
    changed_ = true;
  }
}

void Dispatcher::schedule() {
  if (!job_table_ || !changed_) return;
  Schedule& schedule = job_table_->schedule();
  const Time now = seconds_now();
  schedule.set_clock(local_clock(now));
  Time next_measurement = now + retry_interval;
  reporting_faults("queue", [&] {
    next_measurement = monitor_.check(home_, *job_table_, config_.sources.nodes.path.empty(), now);
  });
  while (std::exchange(changed_, false)) run_cycle(schedule, now, *this);
  const bool must_look_again = pool_->held_from_outside() && !schedule.equivalence_classes().empty();
  wake_at(std::min(
      {schedule.next_event(now), next_measurement, must_look_again ? now + retry_interval : forever}));
}

void Dispatcher::start(JobKey key) {
  reporting_faults("job " + short_id(key), [&] { try_start(key); });
}

void Dispatcher::preempt(JobKey key, JobAction action, JobKey preemptor) {
  changed_ = true;
  // The same cycle may have failed to start it.
  if (!job_table_->running().contains(key)) return;
  try {
    stop_job(home_, *job_table_, key, action, "to make room for job " + short_id(preemptor), true);
  } catch (const Error& fault) {
    report("job " + short_id(key), fault.what());
    job_table_->schedule().spare(key);
  }
}

void Dispatcher::resume(JobKey key) {
  try {
    resume_job(home_, *job_table_, key);
  } catch (const Error& fault) {
    report("job " + short_id(key), fault.what());
    job_table_->reschedule(Job(job_table_->running().at(key)));
    wake_at(seconds_now() + retry_interval);
  }
}

void Dispatcher::wake_at(Time time) {
  if (time == forever) return;
  // The calendar may jump, and the timer does not follow it. So a long sleep is taken in pieces.
  const auto now = std::chrono::system_clock::now();
  const auto delay = std::chrono::ceil<std::chrono::milliseconds>(
      std::min(time, std::chrono::floor<Seconds>(now) + longest_sleep) - now);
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

// If the ledgers show what holds the nodes, the job may fit elsewhere at once. Otherwise it waits a while.
void Dispatcher::retry_after_refusal(const Job& job) {
  const bool was_changed = std::exchange(changed_, false);
  refresh_nodes();
  job_table_->reschedule(job, changed_ || was_changed ? Time{} : seconds_now() + retry_interval);
  changed_ = true;
}

void Dispatcher::mark_running(Job& job) const {
  const Schedule& schedule = job_table_->schedule();
  const Request& request = schedule.jobs().at(job.key).request();
  const Allocation& allocation = schedule.allocation_of(job.key);
  const PlacementPolicy& policy = schedule.policy().placement;
  job.state = JobState::running;
  job.suspended_by_manager = false;
  job.started = allocation.span.start;
  job.comment = explain_placement(request, placement_of(allocation), policy);
  job.mpi_type = mpi_type(request, pool_->cluster()[allocation.hosts.front().node], policy);
}

bool Dispatcher::try_start(JobKey key) {
  const Schedule& schedule = job_table_->schedule();
  const Job waiting = job_table_->stored().job(key);
  const std::vector<HostAllocation> hosts = schedule.allocation_of(key).hosts;
  Job job = waiting;
  WaitingShepherd shepherd;
  try {
    std::set<std::string> suspended;
    for (const auto& [other, preemptee] : schedule.preemptees()) {
      if (preemptee.phase == Preemptee::Phase::suspended)
        suspended.insert(job_table_->running().at(other).id);
    }
    auto granted =
        pool_->reserve(job.id, hosts, schedule.jobs().at(key).resolved().shares_contexts, suspended);
    if (!granted) {
      retry_after_refusal(waiting);
      return false;
    }
    job.hosts = std::move(granted->hosts);
    mark_running(job);
    JobSpec spec = store_.spec(number_of(key));
    if (!job.output_pattern.empty() || !job.error_pattern.empty())
      expand_stream_paths(job, job_environment(job, spec, home_.node_file(key)));
    shepherd = start_shepherd(home_, job, std::move(spec), std::move(granted->grants), granted->pinned_cores,
                              starter_);
    job.session = shepherd.process.pid;
    // The start is saved before the script may run, so that no crash can make the script run twice.
    job_table_->record_start(job, shepherd.process);
  } catch (const std::exception& fault) {
    pool_->release(job.id, job.hosts);
    start_faults_[key] = fault.what();
    job_table_->reschedule(waiting, seconds_now() + retry_interval);
    changed_ = true;
    throw;
  }
  start_faults_.erase(key);
  watch(key, shepherd.process);
  shepherd.begin();
  // Other jobs may depend on this one's start, so another cycle is needed.
  changed_ = true;
  return true;
}

std::string Dispatcher::start_fault(JobKey key) const {
  const auto fault = start_faults_.find(key);
  return fault == start_faults_.end() ? "" : fault->second;
}

void Dispatcher::watch(JobKey key, const ProcessIdentity& shepherd) {
  if (!is_alive(shepherd)) return note_end(key, shepherd);
  loop_.when_ended(shepherd, [this, key, shepherd] {
    note_end(key, shepherd);
    schedule();
  });
}

// On a full disk the job counts as running until its end can be written down.
void Dispatcher::note_end(JobKey key, const ProcessIdentity& shepherd) {
  reporting_faults("queue", [&] { shepherd_ended(key, shepherd); });
  if (!job_table_->running().contains(key)) return;
  loop_.after(retry_interval, [this, key, shepherd] {
    note_end(key, shepherd);
    schedule();
  });
}

void Dispatcher::shepherd_ended(JobKey key, const ProcessIdentity& shepherd) {
  Job job = job_table_->running().at(key);
  const auto recorded = read_outcome(home_, key);
  if (!recorded && !starter_) end_marked_processes(shepherd);
  // Virtual nodes share one /dev/shm, although each has its own ledger. So the cleanup must be told from when
  // files there may belong to jobs on other nodes.
  const auto others_since = [&] {
    FileTime oldest = FileTime::max();
    for (const auto& [other_key, other] : job_table_->running()) {
      if (other_key != key && other.owner == job.owner)
        oldest = std::min<FileTime>(oldest, other.started.value() - Seconds(1));
    }
    return oldest;
  };
  // This comes before the end is saved, so that a crash makes it happen twice rather than never.
  if (starter_)
    starter_->clean_up({job.owner, shepherd, !recorded, tempdirs_in_spool(home_, job), job.started.value(),
                        std::chrono::floor<Seconds>(others_since())});
  const auto release = [&] { pool_->release(job.id, job.hosts, {recorded.has_value(), others_since}); };
  changed_ = true;
  if (recorded && (!recorded->began || recorded->must_rerun)) {
    release();
    if (recorded->must_rerun) {
      note_use(job, {recorded->cpu_time, recorded->memory, recorded->virtual_memory});
      job.ended = std::max(recorded->time, job.started.value());
    }
    return job_table_->record_requeue(job);
  }

  const JobOutcome outcome =
      recorded.value_or(JobOutcome{.exit_status = exit_status::lost,
                                   .comment = "The job was lost: its shepherd, the process that watched over "
                                              "it, was killed, or the machine restarted.",
                                   .time = seconds_now()});
  job.state = JobState::complete;
  job.suspended = false;
  job.exit_status = outcome.exit_status;
  note_use(job, recorded ? ResourceUse{outcome.cpu_time, outcome.memory, outcome.virtual_memory}
                         : read_use(home_, key));
  job.ended = std::max(outcome.time, job.started.value());
  if (!outcome.comment.empty()) job.comment = outcome.comment;
  try {
    job_table_->record_ends({job}, release);
  } catch (const Error&) {
    // The job's own scratch files may be what fills the disk. They can be removed once its outcome is safe in
    // the spool.
    if (recorded) flush_outcome(home_, key);
    release();
    throw;
  }
  remove_tempdir(home_.spool(key));
}

}  // namespace berth::embedded
