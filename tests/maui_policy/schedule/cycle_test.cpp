#include "tests/maui_policy/schedule/trial.hpp"

namespace berth {
namespace {

// Half the node is taken, and a job for all of it waits. Then a long and a short one could use the other
// half.
Trial backfill_trial(std::string_view config) {
  return Trial("n1 np=8", config)
      .add("procs=4,walltime=100")
      .add("procs=8,walltime=100")
      .add("procs=4,walltime=150")
      .add("procs=4,walltime=100");
}

}  // namespace

TEST_CASE("backfill takes only the room that the first blocked job cannot use") {
  CHECK(backfill_trial("").starts() == Starts{0, 100, 200, 0});
  CHECK(backfill_trial("BACKFILLPOLICY NONE").starts() == Starts{0, 100, 200, 200});
  CHECK(backfill_trial("RESERVATIONPOLICY NEVER").starts() == Starts{0, 200, 0, 100});
}

TEST_CASE("MAXNODEPERJOB holds where a busy cluster would spread a job") {
  const auto trial = [](std::string_view config) {
    return Trial("n1 np=4\nn2 np=4", config)
        .add("nodes=n1:ppn=2,walltime=100")
        .add("nodes=n2:ppn=2,walltime=200")
        .add("procs=4,walltime=100")
        .add("procs=4,walltime=50", 0, {{"bob"}});
  };
  CHECK(trial("").starts() == Starts{0, 0, 0, 100});
  const Trial capped = trial("USERCFG[DEFAULT] MAXNODEPERJOB=1");
  CHECK(capped.starts() == Starts{0, 0, 100, 200});
  CHECK(capped.why(2).text.starts_with(
      "procs=4 would take 2 hosts now, and the site allows this job at most 1."));
  // The two jobs ask for the same, but only one has the cap.
  CHECK(trial("USERCFG[ann] MAXNODEPERJOB=1").starts() == Starts{0, 0, 100, 0});
  CHECK(Trial("n1 np=4\nn2 np=4", "USERCFG[ann] MAXNODEPERJOB=1").add("procs=5").why(0).rule == "never");
}

TEST_CASE("RESERVATIONDEPTH protects more jobs") {
  const auto starts = [](std::string_view config) {
    return Trial("n1 np=8", config)
        .add("procs=6,walltime=100")
        .add("procs=6,walltime=100")
        .add("procs=8,walltime=100")
        .add("procs=2,walltime=900")
        .starts();
  };
  CHECK(starts("RESERVATIONDEPTH 1") == Starts{0, 100, 900, 0});
  CHECK(starts("RESERVATIONDEPTH 2") == Starts{0, 100, 200, 300});
}

TEST_CASE("BESTFIT backfills the largest job first") {
  const auto starts = [](std::string_view config) {
    return Trial("n1 np=8", config)
        .add("procs=4,walltime=100")
        .add("procs=8,walltime=100")
        .add("procs=1,walltime=90")
        .add("procs=4,walltime=90")
        .starts();
  };
  CHECK(starts("BACKFILLPOLICY FIRSTFIT") == Starts{0, 100, 0, 200});
  CHECK(starts("BACKFILLPOLICY BESTFIT") == Starts{0, 100, 200, 0});
}

TEST_CASE("priority follows Maui's weights") {
  // After 10,000 seconds the older, longer job of ann competes with the one that bob submitted 100 minutes
  // later.
  const auto bob_wins = [](std::string_view config, int user_priority = 0) {
    return Trial("n1", config)
               .add("walltime=10000")
               .add("walltime=9000", 1)
               .add("walltime=200", 6001, {{"bob", "staff", "", "fast"}}, user_priority)
               .starts()[2] == 10000;
  };
  CHECK_FALSE(bob_wins(""));
  CHECK(bob_wins("XFACTORWEIGHT 10"));
  CHECK_FALSE(bob_wins("XFACTORWEIGHT 10\nXFACTORCAP 5"));
  CHECK_FALSE(bob_wins("USERCFG[bob] PRIORITY=101"));
  CHECK(bob_wins("USERWEIGHT 1\nUSERCFG[bob] PRIORITY=101"));
  CHECK_FALSE(bob_wins("USERWEIGHT 1\nUSERCFG[bob] PRIORITY=99"));
  CHECK(bob_wins(
      "CREDWEIGHT 10\nGROUPWEIGHT 1\nCLASSWEIGHT 2\nGROUPCFG[staff] PRIORITY=5\nCLASSCFG[fast] PRIORITY=3"));
  CHECK(bob_wins("QOSWEIGHT 1\nGROUPCFG[staff] QDEF=high\nQOSCFG[high] PRIORITY=101"));
  CHECK(bob_wins("", 101));
  CHECK(bob_wins("FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 2\nUSERCFG[DEFAULT] FSTARGET=50"));
  CHECK_FALSE(bob_wins("FSUSERWEIGHT 2\nUSERCFG[DEFAULT] FSTARGET=50"));
  CHECK_FALSE(bob_wins("FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 1.5\nUSERCFG[DEFAULT] FSTARGET=50+"));
}

TEST_CASE("a job over a limit holds back no other") {
  const auto starts = [](std::string_view config) {
    const Credentials ann{{"ann", "staff", "", "batch"}};
    return Trial("n1 np=6", config)
        .add("procs=2,walltime=100", 0, ann)
        .add("procs=2,walltime=100", 0, ann)
        .add("procs=2,walltime=100", 0, ann)
        .add("procs=2,walltime=100", 0, {{"bob", "guest", "", "batch"}})
        .starts();
  };
  CHECK(starts("") == Starts{0, 0, 0, 100});
  CHECK(starts("USERCFG[DEFAULT] MAXJOB=1") == Starts{0, 100, 200, 0});
  CHECK(starts("GROUPCFG[staff] MAXPROC=4") == Starts{0, 0, 100, 0});
  CHECK(starts("CLASSCFG[batch] MAXJOB=2") == Starts{0, 0, 100, 100});
  CHECK(starts("CLASSCFG[batch] MAXJOBPERUSER=1") == Starts{0, 100, 200, 0});
  // Past the soft limit, ann gets only what bob leaves.
  CHECK(starts("USERCFG[DEFAULT] MAXJOB=1,3") == Starts{0, 0, 100, 0});
  CHECK(starts("USERCFG[DEFAULT] MAXJOB=1,3\nBACKFILLPOLICY NONE") == Starts{0, 0, 100, 0});
}

TEST_CASE("node access policies") {
  const auto starts = [](std::string_view config, std::string_view first = "walltime=100") {
    return Trial("n1 np=4", config).add(first).add("walltime=100").add("walltime=100", 0, {{"bob"}}).starts();
  };
  CHECK(starts("NODEACCESSPOLICY SHARED") == Starts{0, 0, 0});
  CHECK(starts("NODEACCESSPOLICY SINGLEUSER") == Starts{0, 0, 100});
  CHECK(starts("NODEACCESSPOLICY SINGLEJOB") == Starts{0, 100, 200});
  CHECK(starts("", "walltime=100,naccesspolicy=singlejob") == Starts{0, 100, 100});
  CHECK(starts("NODECFG[n1] MAXJOB=2") == Starts{0, 0, 100});
}

TEST_CASE("memory and contexts are waited for like cores") {
  CHECK(Trial("n1 np=8 mem=8gb")
            .add("mem=6gb,walltime=100")
            .add("procs=2,pmem=2gb,walltime=100")
            .add("mem=2gb,walltime=100")
            .starts() == Starts{0, 100, 0});

  Site site = test::site_of("n[1-2] np=16", "JOBNODEMATCHPOLICY EXACTNODE");
  for (Node& node : site.cluster) node.fabric = Fabric{Slots{4}, Contexts{4}, Contexts{4}};
  Trial trial(site);
  for (int job = 0; job < 5; ++job) trial.add("nodes=2,walltime=100");
  CHECK(trial.starts() == Starts{0, 0, 0, 0, 100});
  CHECK(trial.why(4).text.find("contexts") != std::string::npos);
}

TEST_CASE("a standing reservation keeps out the jobs that it does not admit") {
  constexpr std::int64_t hour = 3600;
  const auto start = [](std::string_view resources, std::int64_t at, const char* user = "ann") {
    return Trial("n1",
                 "SRCFG[day] HOSTLIST=n1 DAYS=MON,TUE STARTTIME=8:00:00 ENDTIME=17:00:00\nSRCFG[day] "
                 "USERLIST=bob MAXTIME=30:00")
        .add(resources, at, {{user}})
        .starts()
        .front();
  };
  CHECK(start("walltime=8:00:00", 0) == 0);
  CHECK(start("walltime=9:00:00", 0) == 16 * hour + 1800);
  CHECK(start("walltime=9:00:00", 0, "bob") == 0);
  CHECK(start("walltime=30:00", 9 * hour) == 9 * hour);
  CHECK(start("walltime=48:00:00", 0) == 40 * hour + 1800);
  CHECK(start("walltime=200:00:00", 0) == never);
}

TEST_CASE("a waiting job is told the rule, the nodes and the jobs in its way, and its start") {
  const Trial trial = Trial("n[1-2] np=4", "USERCFG[bob] MAXJOB=1\nNODEALLOCATIONPOLICY FIRSTAVAILABLE")
                          .add("nodes=1:ppn=4,walltime=100")
                          .add("walltime=50", 0, {{"bob"}})
                          .add("nodes=2:ppn=4,walltime=100")
                          .add("walltime=10", 0, {{"bob"}})
                          .add("procs=2,walltime=500")
                          .add("walltime=10", 70);
  CHECK(trial.why(2).rule == "resources");
  CHECK(trial.why(2).nodes == std::vector<NodeIndex>{0, 1});
  CHECK(std::ranges::is_permutation(trial.why(2).jobs, std::vector<JobKey>{0, 1}));
  CHECK(trial.why(3).rule == "limit");
  CHECK(trial.why(3).jobs == std::vector<JobKey>{1});
  CHECK(trial.why(4).rule == "backfill");
  CHECK(trial.why(4).jobs == std::vector<JobKey>{2});
  CHECK(trial.why(5).rule == "start_time");
  const Starts expected = {0, 0, 100, 50, 200, 70};
  CHECK(trial.starts() == expected);
  for (JobKey job = 2; job < std::ssize(expected); ++job)
    CHECK(trial.estimate(job).start == Trial::monday + Seconds(expected[static_cast<std::size_t>(job)]));
  CHECK(Trial("n1").add("nodes=1").add("walltime=5").estimate(1).uncertainty ==
        StartEstimate::Uncertainty::after_unbounded_job);
}

}  // namespace berth
