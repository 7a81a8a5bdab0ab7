// GPUs, licences, a site's own resources, and PBS Pro's select=.
#include <span>

#include <fmt/ranges.h>
#include "tests/maui_policy/support.hpp"

namespace berth {
namespace {

constexpr std::string_view mixed_nodes =
    "a np=8 mem=16gb scratch=100gb cpu=zen arch=x86_64\n"
    "b np=8 mem=64gb gpus=2 cpu=zen,zen4 fat\n"
    "c np=4 mem=16gb gpus=4 cpu=sky phase=8\n"
    "d np=8 mem=16gb cpu=sky phase=8b arch=aarch64\n";

std::string lands(std::string_view resources, const PlacementPolicy& policy = test::pack) {
  return test::landing(resources, test::cluster_of(mixed_nodes), policy);
}

std::string reason_for(std::string_view resources) {
  return decide(parse_resource_list(resources), test::cluster_of(mixed_nodes), test::pack).reason;
}

struct Amounts {
  int cores = 0;
  int gpus = 0;
  int gigabytes = 0;
};

// Tries every host for each chunk in turn.
bool fits_somehow(std::span<const Amounts> chunks, std::vector<Amounts> hosts, bool scatter) {
  if (chunks.empty()) return true;
  const Amounts& chunk = chunks.front();
  for (Amounts& host : hosts) {
    const Amounts before = host;
    if (host.cores < chunk.cores || host.gpus < chunk.gpus || host.gigabytes < chunk.gigabytes) continue;
    host = {scatter ? 0 : host.cores - chunk.cores, host.gpus - chunk.gpus, host.gigabytes - chunk.gigabytes};
    if (fits_somehow(chunks.subspan(1), hosts, scatter)) return true;
    host = before;
  }
  return false;
}

}  // namespace

TEST_CASE("a request keeps its meaning when it is written out and read again") {
  for (const char* const list :
       {"select=2:ncpus=8:mpiprocs=2:ompthreads=4:mem=4gb:ngpus=1+1:ncpus=1:host=a,place=scatter:excl:group="
        "cpu",
        "nodes=2:ppn=4:fat:gpus=1:exclusive_process,gres=abaqus:5+matlab,software=ansys",
        "nodes=1,host=a+b,arch=x86_64,opsys=linux,advres=course,flags=RESTARTABLE,signal=10@120"})
    CHECK(to_resource_list(parse_resource_list(list)) == list);
  CHECK(to_resource_list(parse_resource_list("SELECT=NCPUS=2:Mem=2048MB")) == "select=1:ncpus=2:mem=2gb");
}

TEST_CASE("a fault in a request for resources is named") {
  const std::vector<std::pair<std::string, const char*>> faults = {
      {"select=0", "the number of chunks"},
      {"select=1:ncpus=2:ncpus=4", "ncpus twice"},
      {"select=1:fat", "write fat=true"},
      {"select=1:ppn=2", "ppn does not belong"},
      {"select=1,mem=1gb", "select= and mem= together"},
      {"select=1,nodes=1", "together"},
      {"nodes=1,place=scatter", "place= needs select="},
      {"select=1,place=pack:scatter", "more than one arrangement"},
      {"gres=matlab:0", "matlab is \"0\""},
      {"ngpus=1", "Ask for GPUs with the cores"},
      {"signal=LOUD", "signal is \"LOUD\""},
      {"flags=NOQUEUE", "the flag \"NOQUEUE\" is not supported"}};
  for (const auto& fault : faults) CHECK_FAILS(parse_resource_list(fault.first), fault.second);
  CHECK_FAILS(test::cluster_of("a gpus=two"), "nodes:1: gpus is \"two\"");
  CHECK_FAILS(test::cluster_of("a x=1 x=2"), "nodes:1: x is given twice");
}

TEST_CASE("numbers and sizes are consumed, and strings are matched") {
  CHECK(lands("nodes=1:ppn=2:gpus=3") == "c=2");
  CHECK(lands("nodes=4:gpus=1") == "c=4");
  CHECK(lands("nodes=2:gpus=2", test::exact_node) == "b=1 c=1");
  CHECK(lands("select=2:scratch=50gb") == "a=2");
  CHECK(lands("select=3:scratch=50gb") == "never");
  CHECK(lands("select=1:cpu=ZEN4") == "b=1");
  CHECK(lands("select=4:phase=8") == "c=4");
  CHECK(lands("select=1:fat=true") == "b=1");
  CHECK(lands("select=1:fat=false:ngpus=1") == "c=1");
  CHECK(lands("nodes=2,host=d") == "d=2");
  CHECK(lands("arch=aarch64") == "d=1");
  CHECK(lands("opsys=plan9") == "never");
}

TEST_CASE("place= decides how chunks share hosts, whatever the site's policy") {
  CHECK(lands("select=2:ncpus=4", test::exact_node) == "a=8");
  CHECK(lands("select=2:ncpus=4,place=scatter") == "a=4 b=4");
  CHECK(lands("select=3:ncpus=4,place=pack") == "never");
  CHECK(lands("select=2:ncpus=2:cpu=sky,place=scatter:group=cpu") == "c=2 d=2");
  // The first chunk's host runs the script.
  CHECK(lands("select=1:ncpus=1:ngpus=4+1:ncpus=8:mem=32gb") == "c=1 b=8");
}

TEST_CASE("a refusal names the resource that is short") {
  CHECK(
      reason_for("nodes=1:gpus=8").find("needs 8 GPUs on one node, and the most that a node has is 4 GPUs") !=
      std::string::npos);
  CHECK(reason_for("select=1:mem=1tb").find("the most that a node has is 64gb of memory") !=
        std::string::npos);
  CHECK(reason_for("select=1:cpu=arm").find("needs cpu=arm, which no node has") != std::string::npos);
  CHECK(reason_for("software=matlab").find("matlab, which is not a resource of this site") !=
        std::string::npos);
}

TEST_CASE("chunks of several kinds are placed exactly when a search of every assignment succeeds") {
  int placed = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    std::vector<Amounts> hosts;
    std::string nodes;
    for (int count = dice.between(1, 4); count > 0; --count) {
      const Amounts host =
          hosts.emplace_back(Amounts{dice.between(2, 8), dice.between(0, 4), dice.between(2, 12)});
      nodes += fmt::format("n{} np={} gpus={} mem={}gb\n", count, host.cores, host.gpus, host.gigabytes);
    }
    std::vector<Amounts> chunks;
    std::vector<std::string> terms;
    for (int kinds = dice.between(1, 3); kinds > 0; --kinds) {
      const Amounts chunk{dice.between(1, 3), dice.between(0, 2), dice.between(1, 4)};
      const int count = dice.between(1, 2);
      chunks.insert(chunks.end(), static_cast<std::size_t>(count), chunk);
      terms.push_back(
          fmt::format("{}:ncpus={}:ngpus={}:mem={}gb", count, chunk.cores, chunk.gpus, chunk.gigabytes));
    }
    const bool scatter = dice.one_in(3);
    const std::string list =
        fmt::format("select={},place={}", fmt::join(terms, "+"), scatter ? "scatter" : "free");
    CAPTURE(nodes);
    CAPTURE(list);
    const bool runs = test::landing(list, test::cluster_of(nodes), test::pack) != "never";
    CHECK(runs == fits_somehow(chunks, hosts, scatter));
    placed += runs ? 1 : 0;
  }
  CHECK(placed > 300);
}

}  // namespace berth
