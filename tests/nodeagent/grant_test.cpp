#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/nodeagent/support.hpp"

namespace berth {
namespace {
using test::machine_with;

void hold(NodeUsage& node_usage, const Grant& grant) {
  node_usage.cores.insert(grant.cores.begin(), grant.cores.end());
  node_usage.exclusive = grant.claim.exclusive;
  for (const auto& [unit, contexts] : grant.contexts)
    node_usage.granted[node_usage.last_unit = unit] += contexts;
}

// "2@0 wait": each job's contexts and unit, in order.
std::string grants(const Machine& machine, const std::vector<Claim>& claims) {
  NodeUsage node_usage;
  std::vector<std::string> outcomes;
  for (const Claim& claim : claims) {
    estimate_held_outside(node_usage, machine.units);
    const auto answer = plan_grant(machine, node_usage, claim);
    std::vector<std::string> shares;
    if (const auto* const grant = std::get_if<Grant>(&answer)) {
      hold(node_usage, *grant);
      for (const auto& [unit, contexts] : grant->contexts)
        shares.push_back(fmt::format("{}@{}", contexts, unit));
      outcomes.push_back(shares.empty() ? "none" : fmt::to_string(fmt::join(shares, "+")));
    } else {
      outcomes.emplace_back("wait");
    }
  }
  return fmt::to_string(fmt::join(outcomes, " "));
}

Claim ranks(int count) { return {Slots{count}}; }
Claim alone(int count) { return {.ranks = Slots{count}, .needs_fabric = false}; }

}  // namespace

TEST_CASE("jobs share a QLE7140") {
  CHECK(grants(machine_with(8, {4}), {ranks(4), ranks(4), ranks(1)}) == "2@0 2@0 wait");
  CHECK(grants(machine_with(8, {4}), {ranks(8)}) == "4@0");
  CHECK(grants(machine_with(8, {4}), {{Slots{4}, true}, ranks(1)}) == "4@0 wait");
  CHECK(grants(machine_with(8, {4}), {ranks(1), {Slots{4}, true}}) == "1@0 wait");
  CHECK(grants(machine_with(4, {4}), {ranks(2), ranks(2)}) == "2@0 2@0");
  CHECK(grants(machine_with(16, {4}), std::vector(4, ranks(4))) == "1@0 1@0 1@0 1@0");
  CHECK(grants(machine_with(16, {4}), std::vector(5, ranks(2))) == "1@0 1@0 1@0 1@0 wait");
  CHECK(grants(machine_with(5, {4}), {ranks(5)}) == "3@0");
}

TEST_CASE("a grant takes one unit if it can") {
  Machine machine = machine_with(32, {16, 16});
  CHECK(grants(machine, {ranks(16), ranks(16)}) == "16@0 16@1");
  CHECK(grants(machine, std::vector(3, ranks(4))) == "4@0 4@1 4@0");
  CHECK(grants(machine, {ranks(32)}) == "16@0+16@1");
  machine.units[0].active = false;
  CHECK(grants(machine, {ranks(32)}) == "16@1");
  machine.units[1].active = false;
  CHECK(grants(machine, {ranks(2), alone(2)}) == "wait none");
}

TEST_CASE("a job's cores are near its unit") {
  Machine machine = machine_with(4, {4, 4});
  machine.units[0].near_cores = {2, 3};
  machine.units[1].near_cores = {0, 1};
  const auto grant = std::get<Grant>(plan_grant(machine, {}, ranks(2)));
  CHECK(grant.contexts == ContextsByUnit{{0, Contexts{2}}});
  CHECK(grant.cores == std::vector{2, 3});
}

TEST_CASE("with sharing off, each rank needs a context") {
  const auto unshared = [](int count, bool needs_fabric = true) {
    return Claim{Slots{count}, false, needs_fabric, false};
  };
  CHECK(grants(machine_with(16, {4}), {unshared(3), unshared(2), ranks(4)}) == "3@0 wait 1@0");
  CHECK(grants(machine_with(8, {4}), {unshared(5), unshared(5, false)}) == "wait none");
}

TEST_CASE("a job in a cpuset leaves contexts for the cores outside it") {
  Machine machine = machine_with(4, {4});
  machine.other_cores = Slots{4};
  CHECK(grants(machine, {ranks(4)}) == "2@0");
}

TEST_CASE("a job on one node never waits for contexts") {
  CHECK(grants(machine_with(8, {4}), {alone(1), alone(7)}) == "none 4@0");
  CHECK(grants(machine_with(24, {4}), {alone(24)}) == "none");
  CHECK(grants(machine_with(8, {}), {ranks(8)}) == "none");
}

TEST_CASE("contexts that others hold are not free, and a job's own are not counted twice") {
  Machine machine = machine_with(16, {16});
  machine.units[0].free_contexts = Contexts{2};
  CHECK(grants(machine, std::vector(3, ranks(4))) == "1@0 1@0 wait");

  NodeUsage node_usage{.granted = {{0, Contexts{14}}}};
  estimate_held_outside(node_usage, machine.units);
  CHECK(total(context_supply(machine.units, node_usage).free) == Contexts{2});
}

TEST_CASE("random jobs never get a core or context twice, and always get enough") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    test::Dice dice(seed);
    const Machine machine = machine_with(
        dice.between(1, 64), std::vector(static_cast<std::size_t>(dice.between(1, 3)), dice.between(1, 16)));
    NodeUsage node_usage;
    std::size_t cores = 0;
    for (int job = 0; job < 12; ++job) {
      const Claim claim = ranks(dice.between(1, 20));
      const auto answer = plan_grant(machine, node_usage, claim);
      const auto* const grant = std::get_if<Grant>(&answer);
      const bool possible =
          claim.ranks.count <= std::ssize(machine.cores) - std::ssize(node_usage.cores) &&
          claim.ranks.count <= 4 * total(context_supply(machine.units, node_usage).free).count;
      REQUIRE((grant != nullptr) == possible);
      if (grant == nullptr) continue;
      hold(node_usage, *grant);
      cores += static_cast<std::size_t>(claim.ranks.count);
      CHECK(node_usage.cores.size() == cores);
      CHECK(4 * total(grant->contexts).count >= claim.ranks.count);
      CHECK(total(grant->contexts).count <= claim.ranks.count);
      for (const Unit& unit : machine.units) CHECK(node_usage.granted[unit.number] <= unit.contexts);
    }
  }
}

}  // namespace berth
