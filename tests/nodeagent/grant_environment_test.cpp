#include "nodeagent/grant_environment.hpp"

#include "tests/support/checks.hpp"

namespace berth {
namespace {

Grant grant_of(const ContextsByUnit& contexts, std::string_view driver = "ib_qib") {
  return {.family = family_of(driver), .contexts = contexts, .tempdir = "/scratch"};
}

Environment after(const Grant& grant, Environment environment) {
  grant_environment(grant, environment).apply_to(environment);
  return environment;
}

Grant two_on_first() { return grant_of({{0, Contexts{2}}}); }
Grant four_on_second() { return grant_of({{1, Contexts{4}}}); }

}  // namespace

TEST_CASE("a grant sets its family's variables") {
  CHECK(after(two_on_first(), {{"PSM_RANKS_PER_CONTEXT", "1"}, {"PSM_MULTIRAIL", "1"}}) ==
        Environment{{"IPATH_UNIT", "0"},
                    {"PSM_SHAREDCONTEXTS_MAX", "2"},
                    {"PSM_MULTIRAIL", "0"},
                    {"IPATH_NO_CPUAFFINITY", "1"},
                    {"BERTH_CONTEXTS", "2"},
                    {"TMPDIR", "/scratch"},
                    {"BERTH_GRANT", "scratch"}});
  CHECK(after(grant_of({{1, Contexts{8}}}, "hfi1"), {}) == Environment{{"HFI_UNIT", "1"},
                                                                       {"PSM2_MAX_CONTEXTS_PER_JOB", "8"},
                                                                       {"PSM2_MULTI_EP", "0"},
                                                                       {"PSM2_MULTIRAIL", "0"},
                                                                       {"HFI_NO_CPUAFFINITY", "1"},
                                                                       {"BERTH_CONTEXTS", "8"},
                                                                       {"TMPDIR", "/scratch"},
                                                                       {"BERTH_GRANT", "scratch"}});
  CHECK(after(grant_of({}), {}).at("PSM_DEVICES") == "self,shm");
  CHECK_FALSE(
      after(grant_of({{0, Contexts{2}}, {1, Contexts{2}}}), {{"IPATH_UNIT", "0"}}).contains("IPATH_UNIT"));
}

TEST_CASE("sharing is off for the values that PSM reads so") {
  for (const char* const value : {"0", "NO", "no", "n", "00", "0x0"})
    CHECK(sharing_is_off({{"PSM_SHAREDCONTEXTS", value}}));
  for (const char* const value : {"", "1", "YES", "off", "false"})
    CHECK_FALSE(sharing_is_off({{"PSM_SHAREDCONTEXTS", value}}));
  CHECK_FALSE(sharing_is_off({{"PSM_SHAREDCONTEXTS", "0"}}, family_of("hfi1")));
}

TEST_CASE("one node's values do not reach the next") {
  const Environment first = after(two_on_first(), {});
  CHECK(after(four_on_second(), first) == after(four_on_second(), {}));
  CHECK(after(grant_of({}, "no adapter"), first) ==
        Environment{{"TMPDIR", "/scratch"}, {"BERTH_GRANT", "scratch"}});
  CHECK(after(two_on_first(), after(grant_of({}), {})) == first);
  CHECK(grant_environment(two_on_first(), after(four_on_second(), {})).notice.empty());
}

TEST_CASE("a user's lower limit is kept, and a higher one is cut with a notice") {
  const std::string limit = "PSM_SHAREDCONTEXTS_MAX";
  CHECK(after(four_on_second(), after(two_on_first(), {{limit, "1"}})).at(limit) == "1");
  CHECK(after(two_on_first(), {{limit, "0"}}).at(limit) == "1");
  CHECK(after(two_on_first(), {{limit, "3"}}).at(limit) == "2");
  CHECK(after(four_on_second(), after(two_on_first(), {{limit, "3"}})).at(limit) == "3");
  CHECK(grant_environment(two_on_first(), {{limit, "3"}})
            .notice.starts_with("PSM_SHAREDCONTEXTS_MAX=3 is cut to 2"));

  Environment set_in_the_script = after(two_on_first(), {});
  set_in_the_script[limit] = "1";
  CHECK(after(four_on_second(), set_in_the_script).at(limit) == "1");
}

}  // namespace berth
