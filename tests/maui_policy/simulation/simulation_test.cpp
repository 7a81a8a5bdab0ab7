#include "maui_policy/simulation/report.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {
namespace {

std::string record(int submitted, int run_time, int processors) {
  return fmt::format("1 {} -1 {} {} -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1\r\n", submitted, run_time,
                     processors);
}

}  // namespace

TEST_CASE("a replay gives the waits, utilisation and hosts that the policy makes") {
  const Trace trace = parse_trace(
      "; Computer: small\n\n" + record(0, 100, 2) + record(0, 100, 4) + record(5, -1, 1) + record(9, 10, 64),
      "t.swf");
  CHECK(trace.unusable == 1);
  const auto replayed = [&](std::string_view config) {
    return simulate(trace, test::site_of("n[1-2] np=4", config), Slots{1}, [](std::size_t) {});
  };
  const Simulation packed = replayed("");
  CHECK(packed.never_ran == 1);
  CHECK(summarise(packed).utilization == doctest::Approx(0.75));
  CHECK(summarise(packed).mean_wait == 0);
  CHECK(summarise(packed).mean_hosts == 1);

  const Summary spread = summarise(replayed("JOBNODEMATCHPOLICY EXACTNODE\nNODEACCESSPOLICY SINGLEJOB"));
  CHECK(spread.utilization == doctest::Approx(0.375));
  CHECK(spread.mean_wait == 50);
  CHECK(spread.mean_hosts == 2);

  const std::string page = html_report({&packed, 1}, "<script>.swf");
  CHECK(page.find("&#60;script&#62;.swf") != std::string::npos);
  CHECK(page.find("<script") == std::string::npos);
}

TEST_CASE("a fault in a trace is given with its line") {
  CHECK_FAILS(parse_trace(record(0, 1, 1) + "2 0 0 10\n", "t.swf"), "t.swf:2: this record has 4 fields");
  CHECK_FAILS(parse_trace("1 noon -1 1 1 -1 -1 -1 -1 -1 1 1 1 -1 -1 -1 -1 -1", "t.swf"),
              "t.swf:1: field 2 is \"noon\"");
  CHECK_FAILS(parse_trace("; empty", "t.swf"), "has no job");
}

}  // namespace berth
