#include "maui_policy/config/maui_config.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "maui_policy/config/settings_in_force.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {

TEST_CASE("maui.cfg picks the placement policies") {
  const auto policy = [](std::string_view text) { return test::site_of("n1", text).policy.placement; };
  CHECK(policy("") == PlacementPolicy{{}, AllocationPolicy::last_available});
  CHECK(policy("#JOBNODEMATCHPOLICY EXACTNODE") == PlacementPolicy{});
  CHECK(policy("JOBNODEMATCHPOLICY[0] [NONE]") == PlacementPolicy{});
  CHECK(policy("jobnodematchpolicy\texactnode # ours\r\nNodeAllocationPolicy MinResource") ==
        PlacementPolicy{{true, false}, AllocationPolicy::min_resource});
  CHECK(policy("JOBNODEMATCHPOLICY EXACTNODE \\\n \"EXACTPROC\"").match == MatchPolicy{true, true});
}

TEST_CASE("a bad value in maui.cfg is given with its line") {
  const std::vector<std::pair<std::string_view, const char*>> faults = {
      {"\nJOBNODEMATCHPOLICY EXACTNODES", "maui.cfg:2: JOBNODEMATCHPOLICY"},
      {"JOBNODEMATCHPOLICY", "maui.cfg:1: JOBNODEMATCHPOLICY"},
      {"NODEALLOCATIONPOLICY NEAREST", "Use FIRSTAVAILABLE"},
      {"QUEUETIMEWEIGHT high", "maui.cfg:1: QUEUETIMEWEIGHT"},
      {"USERCFG[a] MAXJOB=8,4", "a soft and a higher hard limit"},
      {"USERCFG MAXJOB=1", "names nobody"},
      {"SRCFG[a] DAYS=FUNDAY", "days like MON,TUE"},
      {"SRCFG[a] HOSTLIST=n[", "maui.cfg:1:"},
      {std::string_view("J\0O\0B\0", 6), "NUL byte"}};
  for (const auto& fault : faults) CHECK_FAILS(test::site_of("n1", fault.first), fault.second);
}

TEST_CASE("a site's whole maui.cfg") {
  const std::string text = read_file(BERTH_SOURCE_DIR "/tests/maui_policy/campus.cfg");
  const Site site = test::site_of("n0[1-4] np=8", text);
  const SchedulerPolicy& policy = site.policy;
  CHECK(policy.backfill.depth == 3);
  CHECK(policy.fair_share.interval == std::chrono::days(1));
  CHECK(policy.fair_share.decay == doctest::Approx(0.8));
  CHECK(policy.weights.shares[Credential::group].times == 40);
  const CredentialRules& visitor = *policy.rules[Credential::user].find("visitor");
  CHECK(visitor.limits[LimitedResource::jobs].value().hard == 2);
  CHECK(visitor.limits[LimitedResource::procs].value().soft == 16);
  CHECK(queue_names(site) == std::vector<std::string>{"batch", "debug", "long"});
  CHECK(site.cluster[3].has("bigmem"));
  REQUIRE(site.reservations.size() == 2);
  CHECK(site.reservations[0].weekly.size() == 5);
  CHECK(site.reservations[1].tasks == 1);

  std::vector<std::string> findings = test::findings_of(site);
  CHECK(test::findings_of(test::site_of(
            "n0[1-4] np=8", "\xEF\xBB\xBF" + boost::algorithm::replace_all_copy(text, "\n", "\t\r\n"))) ==
        findings);
  std::erase_if(findings, [](const std::string& each) {
    return each.ends_with("honoured") || each.ends_with("irrelevant");
  });
  CHECK(findings ==
        std::vector<std::string>{"16 RESERVATIONDEPTH overridden", "46 BACKFILPOLICY unsupported"});
}

TEST_CASE("an unsupported line that restricts access stops the scheduler, and names a substitute") {
  check_access_is_enforced(test::site_of("n1", "BACKFILPOLICY NONE\nUSERCFG[ann] XFTARGET=2"));
  for (const char* const line :
       {"CLASSCFG[gpu] REQUIREDUSERLIST=ann", "QOSCFG[low] QFLAGS=PREEMPTEE:USERESERVED",
        "NODECFG[n1] CFGCLASS=gpu", "CLASSCFG[a] EXCL.FEATURES=fat"}) {
    CAPTURE(line);
    CHECK_FAILS(check_access_is_enforced(test::site_of("n1", line)), "maui.cfg:1: ");
    CHECK_FAILS(check_access_is_enforced(test::site_of("n1", line)), "LIST");
  }
}

TEST_CASE("the defaults that showconfig prints are the real ones") {
  std::string text;
  for (const Setting& setting : settings_in_force({}, true))
    text += fmt::format("{} {}\n", setting.parameter, setting.value);
  const auto facts = [](const SchedulerPolicy& policy) {
    const auto& [backfill, shares, weights, load] =
        std::tie(policy.backfill, policy.fair_share, policy.weights, policy.load);
    const double of_a_job = priority(weights, {.queued = Seconds(6000), .walltime = Seconds(60)});
    return std::tuple(policy.placement, backfill.order, backfill.metric, backfill.reservation_policy,
                      backfill.depth, backfill.backfill_depth, shares.metric, shares.interval, shares.depth,
                      shares.decay, of_a_job, weights.credential.times, weights.fair_share.times,
                      weights.resource.times, weights.shortest_walltime, weights.may_be_negative,
                      load.counts_procs, load.counts_memory, load.adjusts_procs, load.max_load,
                      policy.preemption, policy.overrun, policy.caps.walltime, policy.caps.procs);
  };
  CHECK(text.find("FSDEPTH 8") != std::string::npos);
  CHECK((facts(test::site_of("n1", text).policy) == facts({})));
}

TEST_CASE("an included file is read after the one that names it") {
  const SourceText main{"etc/maui.cfg", "#INCLUDE ../site/more.cfg # ours\r\n# INCLUDE nothing\nFSDEPTH 3"};
  REQUIRE(includes_of(main).size() == 1);
  CHECK(includes_of(main).front().path == "site/more.cfg");
  const Site site = read_site({.maui = main, .includes = {{"site/more.cfg", "FSDEPTH 5"}}});
  CHECK(site.policy.fair_share.depth == 5);
  CHECK(std::ranges::count(test::findings_of(site), "3 FSDEPTH overridden") == 1);
}

TEST_CASE("each line of maui.cfg, taken alone, has a finding") {
  const std::string text = read_file(BERTH_SOURCE_DIR "/tests/maui_policy/campus.cfg");
  for (const Line& line : content_lines(text)) {
    CAPTURE(line.text);
    CHECK_FALSE(test::site_of("n0[1-4] np=8", line.text).findings.empty());
  }
}

TEST_CASE("a queue, a QOS or an account may be called default") {
  const Site site =
      test::site_of("n1",
                    "CLASSCFG[default] MAXJOB=1\nCLASSCFG[DEFAULT] MAXPROC=8\nQOSCFG[default] MAXJOB=2\n"
                    "ACCOUNTCFG[default] MAXJOB=3\nUSERCFG[default] MAXJOB=4");
  CHECK(queue_names(site) == std::vector<std::string>{"batch", "default"});
  const auto& rules = site.policy.rules;
  CHECK(rules[Credential::queue].find("default")->limits[LimitedResource::procs].value().hard == 8);
  CHECK_FALSE(rules[Credential::queue].find("batch")->limits[LimitedResource::jobs]);
  CHECK(rules[Credential::qos].find("high") == nullptr);
  CHECK(rules[Credential::account].find("physics") == nullptr);
  CHECK(rules[Credential::user].find("ann")->limits[LimitedResource::jobs].value().hard == 4);
}

TEST_CASE("a setting that another one cancels is not called honoured") {
  // The first line of each, and what is in its way.
  const std::vector<std::pair<std::string_view, std::string>> cases = {
      {"CLASSCFG[long] PRIORITY=5", "CLASSWEIGHT is 0"},
      {"CLASSCFG[long] PRIORITY=5\nUSERWEIGHT 1", "CLASSWEIGHT is 0"},
      {"CLASSCFG[long] PRIORITY=5\nCLASSWEIGHT 1", ""},
      {"QOSCFG[DEFAULT] PRIORITY=5\nQOSWEIGHT 1\nCREDWEIGHT 0", "CREDWEIGHT is 0"},
      {"USERCFG[ann] FSTARGET=20\nFSPOLICY DEDICATEDPS", "FSUSERWEIGHT is 0"},
      {"USERCFG[ann] FSTARGET=20\nFSUSERWEIGHT 1", "FSPOLICY is not set"},
      {"USERCFG[ann] FSTARGET=20\nFSUSERWEIGHT 1\nFSPOLICY DEDICATEDPS", ""},
      {"FSPOLICY DEDICATEDPS", "FSUSERWEIGHT and the other weights of its part are 0"},
      {"FSDEPTH 3", "FSPOLICY is not set"},
      {"CREDWEIGHT 10", "USERWEIGHT and the other weights of its part are 0"},
      {"PROCWEIGHT 1\nRESWEIGHT 0", "RESWEIGHT is 0"},
      {"PROCWEIGHT 1", ""},
      {"QUEUETIMEWEIGHT 0", ""},
      {"XFACTORCAP 10", "XFACTORWEIGHT is 0"},
      {"XFMINWCLIMIT 1:00", "XFACTORWEIGHT is 0"},
      {"BACKFILLMETRIC SECONDS", "BACKFILLPOLICY is not BESTFIT"}};
  for (const auto& each : cases) {
    CAPTURE(each.first);
    const Verdict verdict = test::site_of("n1", each.first).findings.at(0).verdict;
    CHECK(verdict.support == (each.second.empty() ? Support::honoured : Support::irrelevant));
    CHECK(verdict.note == (each.second.empty() ? "" : "it has no effect while " + each.second));
  }
}

}  // namespace berth
