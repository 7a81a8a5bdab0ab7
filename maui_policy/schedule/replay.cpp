#include "maui_policy/schedule/replay.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "maui_policy/schedule/cycle.hpp"

namespace berth {
namespace {

// Stands in for a cluster on which every job runs for a known time.
class Replay final : SchedulerBackend {
 public:
  Replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
         const ReplayEvents& events)
      : schedule_(schedule), run_time_(run_time), events_(events), now_(now), last_change_(now) {
    for (const auto& [end, allocation] : schedule.timeline().allocations()) {
      if (allocation.running && !schedule.is_suspended(end.second)) expect_end(end.second, now + Seconds(1));
    }
    for (const auto& [job, preemptee] : std::map(schedule.preemptees())) {
      if (preemptee.phase == Preemptee::Phase::stopping) stop(job, schedule.policy().preemption);
    }
  }

  void run() {
    while (now_ != forever) {
      while (!ends_.empty() && ends_.begin()->first <= now_) stop(ends_.begin()->second, std::nullopt);
      started_.clear();
      victims_.clear();
      run_cycle(schedule_, now_, *this);
      if (!events_.after_cycle(now_, started_)) return;
      for (const JobKey job : victims_) stop(job, schedule_.policy().preemption);
      if (victims_.empty()) now_ = next_time();
    }
  }

 private:
  void start(JobKey job) override {
    started_.push_back(job);
    expect_end(job, now_);
  }
  void preempt(JobKey job, JobAction /*action*/, JobKey /*preemptor*/) override { victims_.push_back(job); }
  void resume(JobKey job) override { expect_end(job, now_); }

  void expect_end(JobKey job, Time earliest) {
    const Time end = std::max(schedule_.jobs().at(job).span.value().start + run_time_(job), earliest);
    ends_.emplace(end_of_[job] = end, job);
  }

  void stop(JobKey job, std::optional<JobAction> action) {
    if (events_.before_stop) events_.before_stop(now_, job, action);
    ends_.erase({end_of_.extract(job).mapped(), job});
    last_change_ = now_;
    if (action == JobAction::suspend) {
      schedule_.suspend(job, now_);
    } else if (action == JobAction::requeue) {
      schedule_.requeue(job, now_);
    } else {
      schedule_.remove(job, now_);
    }
  }

  Time next_time() const {
    // Weekly reservations always give a next event, so the replay must notice that nothing changes any more.
    const bool stalled =
        now_ > last_change_ + 2 * week && schedule_.reserved_jobs().empty() && !schedule_.has_future_jobs();
    return std::min(ends_.empty() ? forever : ends_.begin()->first,
                    stalled ? forever : schedule_.next_event(now_));
  }

  Schedule& schedule_;
  const std::function<Seconds(JobKey)>& run_time_;
  const ReplayEvents& events_;
  Time now_;
  Time last_change_;
  // The ends of the jobs that run now, in order and by job.
  std::set<std::pair<Time, JobKey>> ends_;
  std::unordered_map<JobKey, Time> end_of_;
  // What the current cycle has decided.
  std::vector<JobKey> started_;
  std::vector<JobKey> victims_;
};

}  // namespace

void replay(Schedule& schedule, Time now, const std::function<Seconds(JobKey)>& run_time,
            const ReplayEvents& events) {
  Replay(schedule, now, run_time, events).run();
}

}  // namespace berth
