#include "tests/maui_policy/support.hpp"

namespace berth {

TEST_CASE("a refusal gives the cause and a request that would work") {
  const Cluster cluster = test::cluster_of("n[1-5] np=8\nfat np=8 bigmem");
  const auto refusal = [&](std::string_view request, const PlacementPolicy& policy) {
    const Decision decision = decide(parse_resource_list(request), cluster, policy);
    return decision.reason + " " + decision.suggestion;
  };
  CHECK(refusal("nodes=24", test::exact_node) ==
        "nodes=24 needs 24 separate hosts under EXACTNODE, and this cluster has 6. For 24 cores, ask for "
        "nodes=3:ppn=8 or procs=24.");
  CHECK(refusal("nodes=1:ppn=12", test::pack) ==
        "nodes=1:ppn=12 needs 12 cores on one node, and the largest has 8. For 12 cores, ask for "
        "nodes=2:ppn=6 or procs=12.");
  CHECK(refusal("procs=100", test::pack) ==
        "procs=100 needs 100 slots, and this cluster has room for 48. The most that a job can have is 48 "
        "cores: ask for nodes=6:ppn=8 or procs=48.");
  CHECK(refusal("nodes=2:ppn=2:bigmem", test::exact_node) ==
        "nodes=2:ppn=2:bigmem needs 2 separate hosts with 2 cores and bigmem under EXACTNODE, and this "
        "cluster has 1. For 4 cores, ask for nodes=1:ppn=4:bigmem or procs=4.");
  CHECK(refusal("nodes=1:gpu", test::pack).find("the property gpu, which no node has") != std::string::npos);
  CHECK(refusal("nodes=n9", test::pack).find("n9, which is neither a node nor a property") !=
        std::string::npos);
  CHECK(refusal("nodes=n1:ppn=9", test::pack).find("needs 9 slots on n1, which has 8") != std::string::npos);
}

TEST_CASE("a waiting job is told what is short") {
  Cluster cluster = test::cluster_of("n[1-3] np=8");
  const auto reason = [&](std::string_view request) {
    return decide(parse_resource_list(request), cluster, test::exact_node).reason;
  };
  cluster[0].up = false;
  cluster[1].load.slots = Slots{5};
  CHECK(reason("nodes=n1") == "nodes=n1 needs 1 slot on n1, which is offline.");
  CHECK(
      reason("nodes=2:ppn=4") ==
      "nodes=2:ppn=4 needs 2 separate hosts with 4 free cores under EXACTNODE, and this cluster has 1 now.");
  cluster[1].fabric = Fabric{.ranks_per_context = Slots{4}, .installed = Contexts{4}};
  CHECK(reason("nodes=2:ppn=2") ==
        "nodes=2:ppn=2 has the cores it needs, but too few adapter contexts are free.");
}

}  // namespace berth
