#include <fmt/ranges.h>
#include "maui_policy/schedule/usage_rules.hpp"
#include "tests/maui_policy/schedule/trial.hpp"

namespace berth {

TEST_CASE("a job past an idle limit is blocked, and gains no queue time") {
  const auto flood = [](std::string_view config) {
    Trial trial("n1 np=1", config);
    for (int job = 0; job < 4; ++job) trial.add("walltime=600");
    return trial.add("walltime=600", 300, {{"bob"}});
  };
  CHECK(flood("").starts() == Starts{0, 600, 1200, 1800, 2400});
  CHECK(flood("USERCFG[DEFAULT] MAXIJOB=1").starts() == Starts{0, 600, 1800, 2400, 1200});
  CHECK(flood("USERCFG[DEFAULT] MAXIWC=10:00").starts() == Starts{0, 600, 1800, 2400, 1200});
  CHECK(flood("USERCFG[DEFAULT] MAXIJOB=1").why(1).rule == "resources");
  CHECK(flood("USERCFG[DEFAULT] MAXIJOB=1").why(2).text ==
        "It would take user ann past its MAXIJOB limit of 1, counting the waiting jobs ahead of it.");
  CHECK(Trial("n1 np=4", "USERCFG[ann] MAXIJOB=1")
            .add("walltime=9")
            .add("walltime=9")
            .add("walltime=9")
            .starts() == Starts{0, 0, 0});
  CHECK(Trial("n1 np=4", "USERCFG[ann] MAXIPROC=2").refusal("procs=3").find("towards MAXIPROC") !=
        std::string::npos);
}

TEST_CASE("limits on GPUs, licences, processor equivalents and time") {
  const auto two_jobs = [](const std::string& limit, std::string_view resources) {
    return Trial("n1 np=8 gpus=4 mem=8gb", "NODECFG[GLOBAL] GRES=matlab:9\nUSERCFG[ann] " + limit)
        .add(resources)
        .add(resources);
  };
  CHECK(two_jobs("MAXGPU=3", "nodes=1:gpus=2,walltime=100").starts() == Starts{0, 100});
  CHECK(two_jobs("MAXGPU=3", "nodes=1:gpus=2,walltime=100").why(1).text ==
        "It would take user ann past its MAXGPU limit of 3, counting job 0.");
  CHECK(two_jobs("MAXGPU=4", "nodes=1:gpus=2,walltime=100").starts() == Starts{0, 0});
  CHECK(two_jobs("MAXGRES[Matlab]=1", "software=matlab,walltime=100").starts() == Starts{0, 100});
  CHECK(two_jobs("MAXGRES[matlab]=1", "walltime=100").refusal("gres=matlab:2").find("MAXGRES[matlab]") !=
        std::string::npos);
  CHECK(two_jobs("MAXPE=5", "mem=3gb,walltime=100").starts() == Starts{0, 100});
  CHECK(two_jobs("MAXPE=6", "mem=3gb,walltime=100").starts() == Starts{0, 0});
  // What is left of the first job counts, so the second need not wait for its end.
  CHECK(two_jobs("MAXPS=1800", "procs=2,walltime=600").starts() == Starts{0, 300});
  CHECK(two_jobs("MAXWC=15:00", "procs=2,walltime=600").starts() == Starts{0, 300});
}

TEST_CASE("BACKFILLDEPTH, NOBF and NORESERVATION") {
  const auto queue_under = [](std::string_view config) {
    return Trial("n1 np=4", config)
        .add("procs=3,walltime=100")
        .add("procs=4,walltime=100", 0, {{"bob"}})
        .add("procs=1,walltime=500")
        .add("procs=1,walltime=50", 0, {{"cy"}});
  };
  CHECK(queue_under("BACKFILLDEPTH 2").starts() == Starts{0, 100, 200, 0});
  CHECK(queue_under("BACKFILLDEPTH 1").starts() == Starts{0, 100, 200, 200});
  CHECK(queue_under("BACKFILLDEPTH 1").why(3).text.ends_with("BACKFILLDEPTH lets only 1 job backfill."));
  CHECK(queue_under("USERCFG[cy] FLAGS=NOBF").starts() == Starts{0, 100, 200, 200});
  CHECK(queue_under("USERCFG[bob] FLAGS=NORESERVATION").starts() == Starts{0, 500, 0, 100});
}

TEST_CASE("QLIST may intersect or override, and ALIST holds a job to its accounts") {
  const Site site =
      test::site_of("n1", "USERCFG[ann] QLIST=low& ALIST=bio\nGROUPCFG[lab] QLIST=high:low QDEF=high");
  CHECK(with_defaults({{"bob", "lab"}}, "", site.policy)[Credential::qos] == "high");
  CHECK(with_defaults({{"ann", "lab"}}, "", site.policy)[Credential::qos].empty());
  CHECK_FAILS(with_defaults({{"ann", "lab"}}, "high", site.policy), "Ask for low.");
  CHECK(Trial(site).refusal("procs=1", {{"ann", "lab", "bio"}}).empty());
  CHECK(Trial(site).refusal("procs=1", {{"ann", "lab", "physics"}}).starts_with("no ALIST gives"));
}

TEST_CASE("RESOURCELIMITPOLICY and JOBMAXOVERRUN") {
  constexpr std::string_view resources = "procs=2,mem=1gb,walltime=100";
  // Gives the first second at which the job is stopped, and how, if it uses so many cores and GiB throughout.
  const auto stop_of = [&](std::string_view config, std::int64_t cores,
                           std::int64_t gibibytes) -> std::string {
    const Schedule schedule = Trial("n1 np=8", config).add(resources).cycled();
    UsageEnforcer enforcer;
    std::vector<std::string> stops;
    for (std::int64_t second = 1; second < 1000; ++second) {
      const auto violation =
          enforcer.check(schedule, {0, parse_resource_list(resources)},
                         {Seconds(cores * second), {gibibytes << 30}}, Trial::monday + Seconds(second));
      if (violation)
        stops.push_back(
            fmt::format("{} {}", second, violation->action == JobAction::cancel ? "cancel" : "other"));
    }
    return fmt::to_string(fmt::join(stops, ","));
  };
  CHECK(stop_of("", 8, 8).empty());
  CHECK(stop_of("JOBMAXOVERRUN 1:00", 1, 1) == "161 cancel");
  CHECK(stop_of("RESOURCELIMITPOLICY MEM:ALWAYS:CANCEL PROC:ALWAYS:REQUEUE", 2, 1).empty());
  CHECK(stop_of("RESOURCELIMITPOLICY MEM:ALWAYS:CANCEL PROC:ALWAYS:REQUEUE", 2, 2) == "1 cancel");
  CHECK(stop_of("RESOURCELIMITPOLICY MEM:ALWAYS:CANCEL\nRESOURCELIMITPOLICY PROCS:ALWAYS:REQUEUE", 3, 1) ==
        "10 other");
  CHECK(stop_of("RESOURCELIMITPOLICY MEM:EXTENDEDVIOLATION:CANCEL:00:02:00", 2, 2) == "121 cancel");
}

TEST_CASE("Maui's fair-share files count, and age, as berth's own usage does") {
  const auto first_to_start = [](Seconds age) {
    const Site site = read_site(
        {.nodes = {"nodes", "n1"},
         .maui = {"maui.cfg",
                  "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 1\nFSINTERVAL 3600\nFSDEPTH 3\nUSERCFG[DEFAULT] "
                  "FSTARGET=50"},
         .fair_share_files = {
             {fmt::format("stats/FS.{}", (Trial::monday - age).time_since_epoch().count()),
              "# FS Data File\r\nuser  ann  900.000\r\nuser bob 100.0\r\nsched   NONE  1000.000\r\n"}}});
    return Trial(site).add("walltime=9").add("walltime=9", 0, {{"bob"}}).hosts(0).empty() ? "bob" : "ann";
  };
  CHECK(first_to_start(Seconds(7200)) == std::string("bob"));
  CHECK(first_to_start(Seconds(10800)) == std::string("ann"));
}

}  // namespace berth
