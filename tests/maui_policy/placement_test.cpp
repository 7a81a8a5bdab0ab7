#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {
using test::cluster_of;
using test::exact_node;
using test::landing;
using test::pack;

TEST_CASE("the recorded cases") {
  const std::string text = read_file(BERTH_SOURCE_DIR "/tests/maui_policy/cases.txt");
  const auto lines = content_lines(text);
  CHECK(lines.size() == 300);
  for (const Line& line : lines) {
    CAPTURE(line.text);
    const auto field = split(line.text, '|');
    Cluster cluster;
    for (const std::string_view node : words(field[4])) {
      const auto part = split(node, '/');
      cluster.push_back({.name = std::string(part[0]),
                         .cores = Slots{parse_integer(part[1]).value()},
                         .properties = {part.begin() + 4, part.end()},
                         .up = part[3] == "free",
                         .load = {Slots{parse_integer(part[2]).value()}}});
    }
    const std::string result =
        landing(field[3], cluster, {parse_match_policy(field[1]), parse_allocation_policy(field[2]).value()});
    auto hosts = words(result);
    std::ranges::sort(hosts);
    if (field[5] != "run") {
      CHECK(result == field[5]);
      continue;
    }
    CHECK(std::ranges::count(result, '=') == parse_integer(field[6]));
    if (!field[7].empty()) CHECK(hosts == words(field[7]));
  }
}

TEST_CASE("one request under each policy") {
  const Cluster cluster = cluster_of("n[1-2] np=8\nn[3-4] np=4");
  CHECK(landing("nodes=2:ppn=4", cluster, pack) == "n1=8");
  CHECK(landing("nodes=2:ppn=4", cluster, exact_node) == "n1=4 n2=4");
  CHECK(landing("nodes=2:ppn=4,nmatchpolicy=exactproc", cluster, pack) == "n3=4 n4=4");
  CHECK(landing("nodes=2:ppn=4,nmatchpolicy=pack", cluster, exact_node) == "n1=8");
  CHECK(landing("nodes=8,nmatchpolicy=exactproc", cluster, pack) == "n1=8");
  CHECK(landing("procs=10", cluster, exact_node) == "n1=8 n2=2");
}

TEST_CASE("the allocation policy chooses among equals") {
  Cluster cluster = cluster_of("a np=8\nb np=2\nc np=16\nd np=4");
  const auto under = [&](AllocationPolicy allocation) {
    return landing("nodes=1:ppn=2", cluster, {{}, allocation});
  };
  CHECK(under(AllocationPolicy::first_available) == "a=2");
  CHECK(under(AllocationPolicy::last_available) == "d=2");
  CHECK(under(AllocationPolicy::min_resource) == "b=2");
  CHECK(under(AllocationPolicy::cpu_load) == "c=2");
  cluster[2].load.slots = Slots{12};
  CHECK(under(AllocationPolicy::cpu_load) == "a=2");
  CHECK(landing("nodes=8", cluster, {{}, AllocationPolicy::min_resource}) == "a=8");
}

TEST_CASE("placements that a greedy pass misses") {
  CHECK(landing("nodes=1:ppn=2+1:ppn=2:ib", cluster_of("a np=2 ib\nb np=2"), exact_node) == "b=2 a=2");
  CHECK(landing("nodes=2:ppn=3+4:ppn=2", cluster_of("a np=7\nb np=7"), pack) == "a=7 b=7");
}

TEST_CASE("named hosts") {
  const Cluster cluster = cluster_of("n[1-3] np=8\nfat np=8 bigmem");
  CHECK(landing("nodes=N3:ppn=2+2:ppn=4", cluster, exact_node) == "n3=2 n1=4 n2=4");
  CHECK(landing("nodes=n3:ppn=2+1:ppn=4", cluster, pack) == "n3=6");
  CHECK(landing("nodes=n1+n1", cluster, pack) == "n1=2");
  CHECK(landing("nodes=n1+n1", cluster, exact_node) == "never");
  CHECK(landing("nodes=bigmem:ppn=3", cluster, pack) == "fat=3");
}

TEST_CASE("whole nodes") {
  Cluster cluster = cluster_of("n[1-2] np=8");
  cluster[0].load.slots = Slots{1};
  CHECK(landing("nodes=1,naccesspolicy=singlejob", cluster, pack) == "n2=1");
  cluster[1].load.exclusive = true;
  CHECK(landing("nodes=1:ppn=8", cluster, pack) == "wait");
}

TEST_CASE("contexts limit a job that spans nodes, and no other") {
  Cluster cluster = cluster_of("n[1-3] np=24");
  for (Node& node : cluster) node.fabric = Fabric{Slots{4}, Contexts{4}, Contexts{4}};
  cluster[0].load.contexts = Contexts{4};
  CHECK(landing("nodes=1:ppn=24", cluster, exact_node) == "n1=24");
  CHECK(landing("nodes=2:ppn=4", cluster, exact_node) == "n2=4 n3=4");
  CHECK(landing("nodes=3:ppn=4", cluster, exact_node) == "wait");
  CHECK(landing("nodes=2:ppn=24", cluster, exact_node) == "never");
  CHECK(landing("procs=30", cluster, pack) == "n2=16 n3=14");
}

TEST_CASE("memory limits the slots that a node gives") {
  const Cluster cluster = cluster_of("n1 np=8 mem=8gb\nn2 np=8 mem=32gb");
  CHECK(landing("nodes=1:ppn=4,pmem=3gb", cluster, pack) == "n2=4");
  CHECK(landing("procs=10,pmem=4gb", cluster, pack) == "n1=2 n2=8");
  CHECK(landing("nodes=2:ppn=2,mem=16gb", cluster, exact_node) == "n1=2 n2=2");
  CHECK(landing("nodes=2:ppn=2,mem=17gb", cluster, exact_node) == "never");
}

TEST_CASE("the largest cluster") {
  const Cluster cluster = cluster_of("a[1-50000] np=16 ib\nb[1-50000] np=8");
  const auto hosts = [&](std::string_view request, const PlacementPolicy& policy) {
    return decide(parse_resource_list(request), cluster, policy).placement.size();
  };
  CHECK(hosts("nodes=50000:ppn=4+50000:ppn=8:ib", exact_node) == 100'000);
  CHECK(hosts("nodes=110000:ppn=8", pack) == 60'000);
  CHECK(hosts("nodes=20000:ppn=12+20000:ppn=4:ib", pack) == 20'000);
}

}  // namespace berth
