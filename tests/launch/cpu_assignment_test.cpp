#include "launch/node/cpu_assignment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "nodeagent/cpu_list.hpp"
#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

// Two sockets of two caches, each with two cores of two hardware threads. CPUs 0 and 1 are one core.
class TwoSockets {
 public:
  TwoSockets() { ::setenv("HWLOC_SYNTHETIC", "package:2 l3:2 core:2 pu:2", 1); }
  TwoSockets(const TwoSockets&) = delete;
  TwoSockets& operator=(const TwoSockets&) = delete;
  ~TwoSockets() { ::unsetenv("HWLOC_SYNTHETIC"); }

  const std::set<int> all = parse_cpu_list("0-15");

  static std::string shown(const std::vector<RankCpus>& ranks) {
    std::vector<std::string> lists;
    lists.reserve(ranks.size());
    for (const RankCpus& rank : ranks)
      lists.push_back(number_ranges({rank.allowed.begin(), rank.allowed.end()}));
    return fmt::to_string(fmt::join(lists, " "));
  }

  std::vector<RankCpus> assigned(std::size_t ranks, std::string_view map_by, std::string_view bind_to,
                                 const std::set<int>& taken) const {
    Binding binding{.mapping = parse_mapping(map_by)};
    if (!bind_to.empty()) read_bind_to(bind_to, binding);
    return assign_by_mapping(all, taken, ranks, binding.mapping,
                             binding.effective_level().value_or(CpuLevel::core));
  }

  std::string bound(std::size_t ranks, std::string_view map_by, std::string_view bind_to = "",
                    const std::string& taken = "") const {
    return shown(assigned(ranks, map_by, bind_to, parse_cpu_list(taken)));
  }
};

}  // namespace

TEST_CASE_FIXTURE(TwoSockets, "by default each rank gets a block of the free cores") {
  CHECK(shown(assign_blocks(all, {}, 2, 1)) == "0-7 8-15");
  CHECK(shown(assign_blocks(all, {}, 3, 2)) == "0-5 6-11 12-15");
  CHECK(assign_blocks(all, {}, 2, 2)[1].reserved == parse_cpu_list("8-11"));
  CHECK(shown(assign_blocks(all, parse_cpu_list("0-1,8-9"), 2, 1)) == "2-7 10-15");
  CHECK(shown(assign_blocks(parse_cpu_list("0-3"), {}, 4, 1)) == "0 1 2 3");
  CHECK(assign_blocks(all, {}, 17, 1).empty());
  CHECK(assign_blocks(all, {}, 2, 9).empty());
}

TEST_CASE_FIXTURE(TwoSockets, "ranks are mapped and bound as the options say") {
  CHECK(bound(3, "slot", "core") == "0-1 2-3 4-5");
  CHECK(bound(3, "slot", "hwthread") == "0 1 2");
  CHECK(bound(4, "slot", "socket") == "0-7 0-7 8-15 8-15");
  CHECK(bound(3, "socket") == "0-7 8-15 0-7");
  CHECK(bound(3, "package", "core") == "0-1 8-9 2-3");
  CHECK(bound(3, "core", "socket") == "0-7 0-7 0-7");
  CHECK(bound(3, "l3cache") == "0-3 4-7 8-11");
  CHECK(bound(2, "slot:PE=3") == "0-5 6-11");
  CHECK(bound(2, "core:pe=2") == "0-3 4-7");
  CHECK(bound(2, "slot:PE=3,HWTCPUS") == "0-2 3-5");
  CHECK(bound(3, "socket:PE=2") == "0-3 8-11 4-7");
  CHECK(bound(4, "ppr:2:socket:PE=1") == "0-1 2-3 8-9 10-11");
  CHECK(bound(3, "socket:PE=4") == "0-7 8-15 0-7");
  CHECK(bound(2, "slot", "core", "0-1,4-5") == "2-3 6-7");
  CHECK(bound(1, "slot", "socket", "0-1") == "8-15");
}

TEST_CASE_FIXTURE(TwoSockets, "a rank is told its socket, NUMA node and cache") {
  CHECK(localities_of(assign_blocks(all, {}, 4, 1), all) ==
        std::vector<std::string>{"0.0.0", "0.0.1", "1.0.2", "1.0.3"});
}

TEST_CASE_FIXTURE(TwoSockets, "mpiruns that run together share no core while another is idle") {
  const std::vector<std::string> mappings{"", "slot", "core", "socket", "l3cache", "ppr:2:socket"};
  test::Dice dice(1);
  for (int round = 0; round < 60; ++round) {
    std::set<int> taken;
    for (int idle = 8; idle > 0;) {
      const auto threads = static_cast<std::size_t>(dice.between(1, std::min(idle, 3)));
      const auto ranks = static_cast<std::size_t>(dice.between(1, idle / static_cast<int>(threads)));
      const std::string& mapping = mappings[static_cast<std::size_t>(dice.between(0, 5))];
      const auto result = mapping.empty()
                              ? assign_blocks(all, taken, ranks, threads)
                              : assigned(ranks, fmt::format("{}:PE={}", mapping, threads), "", taken);
      REQUIRE(result.size() == ranks);
      for (const RankCpus& rank : result) {
        CHECK(std::ranges::includes(rank.allowed, rank.reserved));
        taken.insert(rank.reserved.begin(), rank.reserved.end());
      }
      idle -= static_cast<int>(ranks * threads);
      REQUIRE(std::ssize(taken) == 2 * (8 - idle));
    }
  }
}

TEST_CASE("a mapping is written as it was read, and a wrong one is named") {
  for (const char* const text :
       {"slot", "node:PE=2", "ppr:2:node", "ppr:1:numa:PE=4:HWTCPUS:NOOVERSUBSCRIBE"})
    CHECK(mapping_text(parse_mapping(text)) == text);
  CHECK(mapping_text(parse_mapping(":PE=2", parse_mapping("Socket"))) == "socket:PE=2");
  CHECK_FAILS(parse_mapping("board"), "-map-by \"board\" is not supported");
  CHECK_FAILS(parse_mapping(""), "is not supported");
  CHECK_FAILS(parse_mapping("ppr:2"), "is not supported");
  CHECK_FAILS(parse_mapping("ppr:0:node"), "the number after ppr in -map-by is \"0\"");
  CHECK_FAILS(parse_mapping("core:SPAN"), "the modifier \"span\"");
}

}  // namespace berth::launch
