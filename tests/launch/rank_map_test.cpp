#include "launch/rank_map.hpp"

#include "tests/support/checks.hpp"

namespace berth::launch {
namespace {

RankMap rank_map_for(std::string_view hosts, std::int64_t ranks, const JobHosts& here = {}) {
  MpirunOptions settings;
  settings.app_contexts.push_back({.ranks = Slots{ranks}, .hosts = parse_host_list(hosts)});
  return map_ranks(settings, here);
}

}  // namespace

TEST_CASE("the mapping tells ranks who shares their machine") {
  CHECK(rank_map_for("node-a:2,node-b:2,node-c:1", 5).mapping == "(vector,(0,2,2),(2,1,1))");
  CHECK(rank_map_for("node-a,node-b", 3).mapping == "(vector,(0,2,1),(0,1,1))");
}

TEST_CASE("virtual nodes are one machine, unless they are kept apart") {
  JobHosts here{.allocation = parse_host_list("node-a:2,node-b:1"), .virtual_nodes = true};
  const RankMap rank_map = rank_map_for("node-a:2,NODE-B", 3, here);
  CHECK(rank_map.mapping == "(vector,(0,1,3))");
  CHECK(rank_map.node_name(2) == "node-b");
  CHECK(rank_map.nodes[1].on_machine.first == 2);
  CHECK_FALSE(rank_map.nodes[1].remote);
  CHECK_FAILS(rank_map_for("node-a,node-b", 1025, here), "limit of 1024");
  here.keep_nodes_apart = true;
  CHECK(rank_map_for("node-a:2,node-b", 3, here).mapping == "(vector,(0,1,2),(1,1,1))");
}

TEST_CASE("ranks are listed as runs") {
  CHECK(ranks_text({3}) == "rank 3");
  CHECK(ranks_text({0, 1, 2, 5}) == "ranks 0-2, 5");
}

}  // namespace berth::launch
