#include <numeric>

#include "queue/engines/slurm/geometry.hpp"
#include "queue/pbs_error.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth::slurm {
namespace {

// "2x4" for hosts of one size, or else "1-4:4" for the range of hosts and the tasks in all.
std::string asked(std::string_view resources, const Cluster& cluster, const PlacementPolicy& policy) {
  const Geometry geometry = geometry_of(parse_resource_list(resources), cluster, policy);
  return geometry.tasks_per_host
             ? fmt::format("{}x{}", geometry.fewest_hosts, *geometry.tasks_per_host)
             : fmt::format("{}-{}:{}", geometry.fewest_hosts, geometry.most_hosts, geometry.tasks);
}

}  // namespace

TEST_CASE("Slurm is asked for what the policy means") {
  Cluster cluster = test::cluster_of("n[1-3] np=8 old\nn4 np=16");
  CHECK(asked("nodes=4", cluster, test::exact_node) == "4x1");
  CHECK(asked("nodes=4", cluster, test::pack) == "1x4");
  CHECK(asked("procs=20", cluster, test::exact_node) == "2-2:20");
  CHECK(asked("nodes=3:ppn=4:old", cluster, test::pack) == "2x8");
  CHECK(asked("nodes=5:ppn=8", cluster, test::pack) == "4-4:40");
  CHECK(asked("nodes=2:ppn=8+1:ppn=4", cluster, test::pack) == "3x8");
  CHECK(geometry_of(parse_resource_list("nodes=1:old"), cluster, test::pack).excluded ==
        std::vector<NodeIndex>{3});
  CHECK_THROWS_AS(asked("nodes=5", cluster, test::exact_node), PbsError);
  CHECK_FAILS(asked("nodes=n1:ppn=2+n2", cluster, test::pack), "because its parts differ");

  for (Node& node : cluster) node.load.slots = node.cores - Slots{5};
  CHECK(asked("nodes=2:ppn=4", cluster, test::pack) == "2x4");
  // One that must wait takes single slots wherever they come free.
  CHECK(asked("nodes=24", cluster, test::pack) == "2-4:24");
}

TEST_CASE("several kinds of chunk take the room of the largest, and use their own") {
  const Cluster cluster = test::cluster_of("n[1-3] np=8 mem=8gb gpus=1");
  const auto used = [](std::string_view resources, const std::vector<Slots>& given) {
    std::string text;
    for (const auto [slots, ranks] : used_shares(given, parse_resource_list(resources)))
      text += fmt::format("{}/{} ", slots, ranks);
    return text;
  };
  const std::string mixed = "select=1:ncpus=1+2:ncpus=4:mpiprocs=3";
  CHECK(asked(mixed, cluster, test::exact_node) == "2x8");
  CHECK(used(mixed, {{8}, {8}}) == "5/4 4/3 ");
  CHECK(asked(mixed + ",place=scatter", cluster, test::pack) == "3x4");
  CHECK(used(mixed + ",place=scatter", {{4}, {4}, {4}}) == "1/1 4/3 4/3 ");
  const std::string packed = "select=1:ncpus=1:ngpus=1+2:ncpus=3:mpiprocs=2,place=pack";
  CHECK(asked(packed, cluster, test::pack) == "1x7");
  CHECK(used(packed, {{7}}) == "7/5 ");
  // No rank is lost where Slurm has split a chunk.
  CHECK(used("select=3:ncpus=4:mpiprocs=2", {{6}, {6}}) == "4/2 6/4 ");
  CHECK(geometry_of(parse_resource_list("select=1:mem=4gb+1:ncpus=2:mem=1gb"), cluster, test::pack)
            .memory_per_task == Bytes{std::int64_t{2} << 30});
  CHECK_FAILS(asked("select=1:ngpus=1+1", cluster, test::pack), "differ in GPUs");
  CHECK_FAILS(asked("select=1:ncpus=8+3", cluster, test::pack), "so this job is select=4:ncpus=8");
}

TEST_CASE("Slurm counts the contexts that the node would grant") {
  Cluster cluster = test::cluster_of("n[1-2] np=8\nn3 np=16");
  for (Node& node : cluster) node.fabric = {{4}, {4}, {4}};
  const auto gres = [&](std::string_view resources) {
    return geometry_of(parse_resource_list(resources), cluster, test::exact_node).contexts.count;
  };
  CHECK(gres("nodes=n1:ppn=4+n2:ppn=4") == 2);
  CHECK(gres("nodes=2:ppn=4") == 1);
  CHECK(gres("nodes=2:ppn=3,sharedcontexts=no") == 3);
  CHECK(gres("nodes=1:ppn=4") == 0);
  cluster.back().fabric.reset();
  CHECK(gres("nodes=2:ppn=4") == 0);
}

TEST_CASE("whatever Slurm is asked for can be given, and keeps the request's chunks") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    Cluster cluster;
    for (int node = dice.between(1, 8); node > 0; --node) {
      const int cores = 4 * dice.between(1, 4);
      cluster.push_back(
          {.name = fmt::format("n{}", node), .cores = {cores}, .load = {{dice.between(0, cores)}}});
    }
    const RequestPart part{.count = dice.between(1, 9), .ppn = Slots{dice.between(1, 6)}};
    const Request request{{part}};
    const PlacementPolicy policy = dice.one_in(2) ? test::pack : test::exact_node;
    if (decide(request, cluster, policy).outcome == Outcome::never) continue;
    const Geometry geometry = geometry_of(request, cluster, policy);
    if (policy.match.exact_node)
      CHECK(asked(to_resource_list(request), cluster, policy) == fmt::format("{}x{}", part.count, *part.ppn));
    if (!geometry.tasks_per_host) {
      CHECK(geometry.tasks == request.slots());
      continue;
    }
    CHECK(std::ranges::count_if(cluster, [&](const Node& node) {
            return node.cores >= *geometry.tasks_per_host;
          }) >= geometry.fewest_hosts);
    const auto used = used_slots(
        std::vector(static_cast<std::size_t>(geometry.fewest_hosts), *geometry.tasks_per_host), request);
    CHECK(std::accumulate(used.begin(), used.end(), Slots{}) == request.slots());
    for (const Slots slots : used) CHECK((slots > Slots{} && slots.count % part.ppn->count == 0));
  }
}

}  // namespace berth::slurm
