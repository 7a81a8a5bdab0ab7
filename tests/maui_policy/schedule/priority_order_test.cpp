#include "maui_policy/schedule/priority_order.hpp"

#include "maui_policy/schedule/reports.hpp"
#include "tests/maui_policy/schedule/trial.hpp"

namespace berth {

TEST_CASE("among many classes, jobs are visited exactly in order of priority") {
  for (const char* const config :
       {"XFACTORWEIGHT 100", "XFACTORWEIGHT 9\nXFACTORCAP 4\nPROCWEIGHT 1",
        "FSPOLICY DEDICATEDPS\nFSINTERVAL 300\nFSUSERWEIGHT 3\nUSERCFG[DEFAULT] FSTARGET=10"}) {
    CAPTURE(config);
    test::Dice dice(1);
    Trial trial("n1 np=8", config);
    for (int job = 0; job < 120; ++job) {
      const int procs = dice.between(1, 8);
      const std::string resources = fmt::format("procs={},walltime={}", procs, 20 * dice.between(1, 20));
      trial.add(resources, std::int64_t{10} * job, {{fmt::format("user{}", dice.between(1, 9))}});
    }
    Schedule& schedule = trial.schedule();
    std::size_t most_classes = 0;
    replay(schedule, Trial::monday, [&](JobKey job) { return schedule.jobs().at(job).position.walltime; },
           {[&](Time now, std::span<const JobKey>) {
             std::vector<double> priorities;
             for (const JobPriority& job : priority_report(schedule, now).jobs)
               priorities.push_back(job.priority);
             CHECK(std::ranges::is_sorted(priorities, std::greater{}));
             CHECK(std::ssize(priorities) ==
                   std::ranges::count(schedule.jobs(), Schedule::State::eligible,
                                      [](const auto& job) { return job.second.state; }));
             most_classes = std::max(most_classes, schedule.equivalence_classes().size());
             return true;
           }});
    CHECK(most_classes > 40);
  }
}

TEST_CASE("a system priority puts a job ahead of all others") {
  const auto starts = [](SystemPriority priority) {
    Trial trial("n1");
    trial.add("walltime=600").add("walltime=600", 1);
    trial.schedule().enqueue({.key = 1000,
                              .request = parse_resource_list("walltime=50"),
                              .eligible = Trial::monday + Seconds(301),
                              .system_priority = priority});
    return estimate_start(trial.schedule(), 1000, Trial::monday).start - Trial::monday;
  };
  CHECK(starts({}) == Seconds(1200));
  CHECK(starts({1}) == Seconds(600));
  CHECK(starts({4, true}) == Seconds(1200));
  CHECK(starts({6, true}) == Seconds(600));
}

TEST_CASE("showbf's windows end where reservations begin") {
  const Schedule schedule = Trial("n1 np=4\nn2 np=2 small")
                                .add("nodes=n1:ppn=1,walltime=100")
                                .add("nodes=n1:ppn=4,walltime=100")
                                .cycled();
  const auto windows = [&](std::string resources) {
    std::string text;
    for (const BackfillWindow& window :
         backfill_windows(schedule, {{{"bob"}}, std::move(resources)}, Trial::monday))
      text += fmt::format("{} for {};", window.slots, window.duration.value_or(Seconds(-1)).count());
    return text;
  };
  CHECK(windows("") == "2 for -1;5 for 100;");
  CHECK(windows("feature=small") == "2 for -1;");
}

}  // namespace berth
