#include "queue/server/caller.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>

#include "maui_policy/resource_list.hpp"
#include "queue/path_variables.hpp"
#include "queue/pbs_error.hpp"

namespace berth::embedded {

TEST_CASE("only root and the users in ADMIN1 manage the shared queue") {
  const std::vector<std::string> administrators = {"cat"};
  CHECK(Caller({"root", 0}, administrators).is_manager());
  CHECK(Caller({"cat", 1003}, administrators).is_manager());
  const Caller ann({"ann", 1001}, administrators);
  CHECK_NOTHROW(ann.check_may_change({.owner = "ann"}));
  CHECK_THROWS_AS(ann.check_may_change({.owner = "bob"}), PbsError);
  CHECK_NOTHROW(Caller().check_may_change({.owner = "bob"}));
}

TEST_CASE(
    "no series of an owner's changes raises a priority, lengthens a running job or lifts a manager's hold") {
  const Caller ann({"ann", 1001}, {});
  const auto walltime = [](const Job& job) { return parse_resource_list(job.resources).walltime; };
  std::mt19937 random(22);
  int accepted = 0;
  for (int series = 0; series < 200; ++series) {
    Job job{.owner = "ann", .resources = "nodes=1,walltime=00:01:00", .holds = "s", .started = Time{}};
    for (int step = 0; step < 10; ++step) {
      JobAttributes change;
      constexpr std::array holds = {"", "u", "s", "su", "us", "o", "os", "ss"};
      if (random() % 2 == 0) change.holds = holds.at(random() % holds.size());
      if (random() % 2 == 0) change.user_priority = static_cast<int>(random() % 20) - 15;
      if (random() % 2 == 0) change.resource_lists = {"walltime=" + std::to_string(1 + random() % 90)};
      Job changed = job;
      apply(change, changed);
      try {
        ann.check_attributes(change);
        ann.check_change(job, changed);
      } catch (const Error&) {
        continue;
      }
      ++accepted;
      REQUIRE(changed.user_priority <= job.user_priority);
      REQUIRE((walltime(changed) <= walltime(job)));
      REQUIRE(std::ranges::count(changed.holds, 's') == 1);
      job = changed;
    }
  }
  CHECK(accepted > 200);
}

TEST_CASE("an output path that would take the server long to expand is refused") {
  const VariableLookup lookup = [](std::string_view name) {
    return std::string(name == "BIG" ? 1 << 20 : 200, 'a');
  };
  CHECK(expand_variables("${SMALL%%b*}", lookup).text.size() == 200);
  CHECK_THROWS_WITH(expand_variables("${BIG%%b*}", lookup), doctest::Contains("too long to expand"));
  std::string many;
  for (int count = 0; count < 100; ++count) many += "$BIG";
  CHECK_THROWS_WITH(expand_variables(many, lookup), doctest::Contains("too long to expand"));
}

}  // namespace berth::embedded
