#include <map>

#include "tests/maui_policy/schedule/trial.hpp"

namespace berth {
namespace {

// The user vip preempts, low may be preempted, and mid does both.
std::string preemption_config(std::string_view action) {
  return fmt::format(R"(PREEMPTPOLICY {}
USERWEIGHT 1
USERCFG[vip] PRIORITY=2000 FLAGS=PREEMPTOR
USERCFG[mid] PRIORITY=1000 FLAGS=PREEMPTOR:PREEMPTEE
USERCFG[low] FLAGS=PREEMPTEE
)",
                     action);
}

// Plays the part of a resource manager that takes a while to stop a job, and checks every decision.
class SlowCluster final : public SchedulerBackend {
 public:
  SlowCluster(test::Dice& dice, const Site& site) : dice_(dice), site_(site), schedule_(site, now_, {}) {}

  void submit(const PendingJob& job) {
    if (!schedule_.refusal(job).empty()) return;
    jobs_[job.key] = {job, job.request.walltime.value() - Seconds(dice_.between(0, 4))};
    schedule_.enqueue(job);
  }

  void run_to_the_end() {
    for (const Time limit = now_ + std::chrono::hours(3); !schedule_.jobs().empty() && now_ < limit;
         now_ += Seconds(5)) {
      for (auto& [key, job] : jobs_) pass_time(job);
      run_cycle(schedule_, now_, *this);
      check_nodes();
    }
    for (const auto& [key, job] : jobs_) CHECK((job.left <= Seconds{} || job.was_cancelled));
  }

  std::size_t preemptions = 0;

 private:
  struct Played {
    PendingJob pending;
    Seconds run_time;
    Seconds left = run_time;
    // These are empty unless it runs or is suspended.
    std::vector<HostAllocation> hosts;
    bool is_suspended = false;
    bool was_cancelled = false;
    std::optional<Time> stops_at;
  };

  void start(JobKey key) override {
    REQUIRE(jobs_.at(key).hosts.empty());
    jobs_.at(key).hosts = schedule_.allocation_of(key).hosts;
  }
  void resume(JobKey key) override { CHECK(std::exchange(jobs_.at(key).is_suspended, false)); }
  void preempt(JobKey key, JobAction action, JobKey preemptor) override {
    Played& victim = jobs_.at(key);
    const std::string& user = victim.pending.credentials[Credential::user];
    const std::string& by = jobs_.at(preemptor).pending.credentials[Credential::user];
    CHECK((user == "low" || user == "mid"));
    CHECK((by == "vip" || by == "mid"));
    CHECK((user != by || victim.pending.eligible >= jobs_.at(preemptor).pending.eligible ||
           action == JobAction::requeue));
    CHECK((victim.pending.rerunnable || action != JobAction::requeue));
    CHECK((!victim.hosts.empty() && !victim.is_suspended && !victim.stops_at));
    victim.stops_at = now_ + Seconds(dice_.between(0, 15));
    ++preemptions;
  }

  void pass_time(Played& job) {
    if (job.hosts.empty() || job.is_suspended) return;
    job.left -= Seconds(5);
    const bool is_done = job.left <= Seconds{};
    if (!is_done && job.stops_at.value_or(forever) > now_) return;
    job.stops_at.reset();
    if (!is_done && site_.policy.preemption == JobAction::suspend) {
      job.is_suspended = true;
      return schedule_.suspend(job.pending.key, now_);
    }
    job.hosts.clear();
    if (!is_done && site_.policy.preemption == JobAction::requeue) {
      job.left = job.run_time;
      return schedule_.requeue(job.pending.key, now_);
    }
    job.was_cancelled = !is_done;
    schedule_.remove(job.pending.key, now_);
  }

  void check_nodes() const {
    std::vector<Load> loads(site_.cluster.size());
    for (const auto& [key, job] : jobs_) {
      for (const HostAllocation& host : job.hosts) {
        Load& load = loads[host.node];
        load.consumables.add(host.consumables);
        if (job.is_suspended) continue;
        load.slots += host.slots;
        ++load.jobs;
        load.exclusive = load.exclusive || host.access == Access::single_job;
      }
    }
    for (NodeIndex node = 0; node < loads.size(); ++node) {
      const Load& load = loads[node];
      if (load.slots > site_.cluster[node].cores || (load.exclusive && load.jobs > 1) ||
          load.consumables[resource::gpus] > 2 || load.consumables[resource::memory] > 8LL << 30)
        FAIL("a node is booked twice");
    }
  }

  test::Dice& dice_;
  const Site& site_;
  Time now_ = Trial::monday;
  Schedule schedule_;
  std::map<JobKey, Played> jobs_;
};

}  // namespace

TEST_CASE("a preemptor takes the place of a preemptee") {
  const auto trial = [](std::string_view action) {
    return Trial("n1 np=4", preemption_config(action))
        .add("procs=4,walltime=1000", 0, {{"low"}})
        .add("procs=4,walltime=100", 300, {{"vip"}})
        .add("procs=4,walltime=100", 350);
  };
  CHECK(trial("REQUEUE").starts() == Starts{400, 300, 1400});
  CHECK(trial("SUSPEND").starts() == Starts{0, 300, 1100});
  CHECK(trial("CANCEL").starts() == Starts{0, 300, 400});
  CHECK(trial("CHECKPOINT").starts() == Starts{0, 1000, 1100});
  CHECK(trial("REQUEUE").estimate(1).start == Trial::monday + Seconds(300));
}

TEST_CASE("no job is preempted in vain, or by one that does not outrank it") {
  const auto starts = [](std::string_view action, std::string_view victim, std::string_view resources) {
    return Trial("n1 np=4 mem=8gb", preemption_config(action))
        .add("procs=1,walltime=500")
        .add("procs=2,mem=6gb,walltime=1000", 0, {{std::string(victim)}})
        .add("procs=1,walltime=1000", 0, {{"low"}})
        .add(resources, 100, {{"mid"}})
        .starts();
  };
  CHECK(starts("REQUEUE", "low", "procs=2,walltime=50") == Starts{0, 150, 0, 100});
  CHECK(starts("REQUEUE", "low", "procs=4,walltime=50") == Starts{0, 550, 550, 500});
  CHECK(starts("REQUEUE", "mid", "procs=2,walltime=50") == Starts{0, 0, 550, 500});
  // A suspended job would keep its memory.
  CHECK(starts("SUSPEND", "low", "procs=1,mem=4gb,walltime=50") == Starts{0, 0, 0, 1000});
}

TEST_CASE("a preemptor says whom it waits for, and other jobs cannot take the room meanwhile") {
  Trial trial("n1 np=4", preemption_config("REQUEUE") + "RESERVATIONPOLICY NEVER");
  Schedule schedule =
      trial.add("procs=2", 0, {{"low"}}).add("procs=2", 0, {{"low"}}).add("procs=4", 10, {{"vip"}}).cycled();
  const Time now = Trial::monday + Seconds(10);
  CHECK(run_cycle(schedule, now).preempted.size() == 2);
  schedule.requeue(0, now);
  const CycleResult meanwhile = run_cycle(schedule, now);
  CHECK((meanwhile.started.empty() && meanwhile.preempted.empty()));
  CHECK(reason_for_waiting(schedule, 2, now, Detail::full, [](JobKey key) {
          return std::to_string(key);
        }).text == "It has preempted job 1 on n1, and starts when that has taken effect.");
  schedule.requeue(1, now);
  CHECK(run_cycle(schedule, now).started == std::vector<JobKey>{2});
}

TEST_CASE("preemption books nothing twice, loses no job, and starves none") {
  std::size_t preemptions = 0;
  for (unsigned seed = 0; seed < 90; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const auto one_of = [&](std::initializer_list<const char*> choices) {
      return *(choices.begin() + dice.between(0, static_cast<int>(choices.size()) - 1));
    };
    std::string config = preemption_config(one_of({"REQUEUE", "SUSPEND", "CANCEL"}));
    config += one_of({"", "RESERVATIONDEPTH 4\n", "BACKFILLPOLICY NONE\n", "RESERVATIONPOLICY HIGHEST\n",
                      "BACKFILLDEPTH 2\n"});
    config += one_of({"", "", "USERCFG[DEFAULT] MAXIJOB=1,2\n", "USERCFG[DEFAULT] MAXPROC=8\n"});
    const Site site = test::site_of(fmt::format("n[1-{}] np=4 mem=8gb gpus=2", dice.between(1, 4)), config);
    SlowCluster cluster(dice, site);
    for (JobKey key = 0; key < 25; ++key) {
      std::string resources = fmt::format("nodes={}", dice.between(1, 2));
      resources += fmt::format(":ppn={}", dice.between(1, 4));
      resources += one_of({"", "", "", ":gpus=1", ",pmem=2gb", ",naccesspolicy=singlejob"});
      resources += fmt::format(",walltime={}", dice.between(10, 150));
      cluster.submit({.key = key,
                      .request = parse_resource_list(resources),
                      .credentials = {{one_of({"vip", "mid", "low", "low", "ann"})}},
                      .eligible = Trial::monday + Seconds(dice.between(0, 500)),
                      .rerunnable = !dice.one_in(5)});
    }
    cluster.run_to_the_end();
    preemptions += cluster.preemptions;
  }
  CHECK(preemptions > 150);
}

}  // namespace berth
