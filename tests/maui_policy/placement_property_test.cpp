#include <algorithm>
#include <limits>
#include <set>

#include "base/text.hpp"
#include "tests/maui_policy/support.hpp"

namespace berth {
namespace {

Cluster random_cluster(test::Dice& dice) {
  Cluster cluster(static_cast<std::size_t>(dice.between(1, 5)));
  for (std::size_t index = 0; index < cluster.size(); ++index) {
    const int cores = dice.between(2, 9);
    cluster[index] = {.name = fmt::format("n{}", index),
                      .cores = Slots{cores},
                      .up = !dice.one_in(10),
                      .load = {Slots{dice.one_in(3) ? dice.between(0, cores) : 0}}};
    if (dice.one_in(2)) cluster[index].properties = {"ib"};
  }
  return cluster;
}

Request random_request(test::Dice& dice) {
  Request request{.parts = std::vector<RequestPart>(static_cast<std::size_t>(dice.between(1, 3)))};
  for (RequestPart& part : request.parts) {
    if (dice.one_in(6)) {
      part.host = fmt::format("n{}", dice.between(0, 2));
    } else {
      part.count = dice.between(1, 2);
    }
    if (!dice.one_in(5)) part.ppn = Slots{dice.between(1, 5)};
    if (dice.one_in(4)) part.properties = {"ib"};
  }
  return request;
}

// The rules, applied by trying every host for every chunk.
class Oracle {
 public:
  Oracle(const Request& request, const Cluster& cluster, MatchPolicy match)
      : cluster_(cluster), match_(match), load_(cluster.size()) {
    for (const RequestPart& part : request.parts)
      chunks_.insert(chunks_.end(), static_cast<std::size_t>(part.count), part);
    place(0);
  }

  // The slots on each node, for each legal placement.
  std::set<std::vector<Slots>> legal;
  std::size_t fewest_hosts = std::numeric_limits<std::size_t>::max();

 private:
  void place(std::size_t next) {
    if (next == chunks_.size()) {
      legal.insert(load_);
      fewest_hosts =
          std::min(fewest_hosts, load_.size() - static_cast<std::size_t>(std::ranges::count(load_, Slots{})));
      return;
    }
    const RequestPart& chunk = chunks_[next];
    for (std::size_t index = 0; index < cluster_.size(); ++index) {
      const Node& node = cluster_[index];
      if (!node.up || node.load.slots + load_[index] + chunk.slots_each() > node.cores) continue;
      if (!chunk.host.empty() && chunk.host != node.name) continue;
      if (!chunk.properties.empty() && node.properties.empty()) continue;
      if (match_.exact_node && load_[index] > Slots{}) continue;
      if (match_.exact_proc && chunk.host.empty() && chunk.ppn && node.cores != chunk.ppn) continue;
      load_[index] += chunk.slots_each();
      place(next + 1);
      load_[index] -= chunk.slots_each();
    }
  }

  const Cluster& cluster_;
  MatchPolicy match_;
  std::vector<RequestPart> chunks_;
  std::vector<Slots> load_;
};

Cluster idle(Cluster cluster) {
  for (Node& node : cluster) node = {node.name, node.cores, node.properties};
  return cluster;
}

}  // namespace

TEST_CASE("random requests get the answer of an exhaustive search, and a suggestion that works") {
  for (unsigned seed = 0; seed < 6000; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const Cluster cluster = random_cluster(dice);
    const Request request = random_request(dice);
    const PlacementPolicy policy{{dice.one_in(3), dice.one_in(8)},
                                 static_cast<AllocationPolicy>(dice.between(0, 3))};
    const Decision decision = decide(request, cluster, policy);
    const Oracle now(request, cluster, policy.match);
    const bool ever = !Oracle(request, idle(cluster), policy.match).legal.empty();
    REQUIRE(decision.outcome == (!now.legal.empty() ? Outcome::run : ever ? Outcome::wait : Outcome::never));

    if (decision.outcome == Outcome::run) {
      std::vector<Slots> load(cluster.size());
      for (const HostSlots& host : decision.placement) load[host.node] = host.slots;
      CHECK(now.legal.contains(load));
      CHECK(decision.placement.size() == now.fewest_hosts);
    } else if (decision.outcome == Outcome::never) {
      int suggestions = 0;
      for (const std::string_view word :
           words(std::string_view(decision.suggestion).substr(0, decision.suggestion.size() - 1))) {
        if (word.find('=') == std::string_view::npos) continue;
        CHECK(decide(parse_resource_list(word), cluster, policy).outcome != Outcome::never);
        ++suggestions;
      }
      CHECK(suggestions > 0);
    }
  }
}

}  // namespace berth
