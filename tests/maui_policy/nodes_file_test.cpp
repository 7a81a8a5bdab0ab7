#include "tests/maui_policy/support.hpp"

namespace berth {
using test::cluster_of;

TEST_CASE("a nodes file gives names, cores and properties") {
  const Site file = test::site_of(
      "\xEF\xBB\xBF# rack\r\nn[08-10]-ib\tNP=8 ib bigmem # new\r\n\r\nhead mics=2\r\nn3 np= 2 gpus=1");
  REQUIRE(file.cluster.size() == 5);
  CHECK(file.cluster[0].name == "n08-ib");
  CHECK(file.cluster[2].name == "n10-ib");
  CHECK(file.cluster[2].cores == Slots{8});
  CHECK(file.cluster[2].properties == std::vector<std::string>{"ib", "bigmem"});
  CHECK(file.cluster[3].cores == Slots{1});
  CHECK(file.cluster[4].cores == Slots{2});
  CHECK(test::findings_of(file) == std::vector<std::string>{"4 mics unsupported"});
  CHECK(file.cluster[4].consumables[resource::gpus] == 1);
}

TEST_CASE("a fault in a nodes file is given with its line") {
  CHECK_FAILS(cluster_of("a\nb np=eight"), "nodes:2: np is \"eight\"");
  CHECK_FAILS(cluster_of("a np=0"), "nodes:1: np is \"0\"");
  CHECK_FAILS(cluster_of("a np = 8"), "nodes:1: np needs its \"=\"");
  CHECK_FAILS(cluster_of("a 8"), "nodes:1: \"8\" is not a property name");
  CHECK_FAILS(cluster_of("a cores=8"), "nodes:1: \"cores\" is not a node attribute");
  CHECK_FAILS(cluster_of("a\n\nA"), "nodes:3: node A is also on line 1");
  CHECK_FAILS(cluster_of("../a"), "nodes:1: \"../a\" is not a host name");
  CHECK_FAILS(cluster_of("n[3-1]"), "is not a range");
  CHECK_FAILS(cluster_of("# nothing\n"), "lists no nodes");
  CHECK_FAILS(cluster_of("n[0-9000000000000000000]"), "limit of 100000 nodes");
  CHECK(cluster_of("n[1-100000]").size() == most_nodes);
}

}  // namespace berth
