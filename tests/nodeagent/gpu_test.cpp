#include <map>

#include "nodeagent/grant_environment.hpp"
#include "nodeagent/ledger.hpp"
#include "tests/nodeagent/support.hpp"

namespace berth {
namespace {

// Two sockets, each with four cores and two GPUs.
Machine machine_with_gpus() {
  Machine machine = test::machine_with(8, {});
  machine.gpus = declared_gpus(4);
  for (Gpu& gpu : machine.gpus) gpu.near_cores = gpu.number < 2 ? std::set{0, 1, 2, 3} : std::set{4, 5, 6, 7};
  return machine;
}

Claim gpu_claim(std::int64_t ranks, std::int64_t gpus) {
  return {.ranks = {ranks}, .needs_fabric = false, .gpus = gpus};
}

}  // namespace

TEST_CASE("a job's GPUs and cores are on one socket where that is possible") {
  for (const NodeUsage& usage : {NodeUsage{.gpus = {0}}, NodeUsage{.cores = {0, 1, 2}}}) {
    const Grant grant = std::get<Grant>(plan_grant(machine_with_gpus(), usage, gpu_claim(2, 2)));
    CHECK(grant.cores == std::vector<CoreId>{4, 5});
    CHECK(grant_environment(grant, {}).set.at(cuda_variable) == "2,3");
  }
}

TEST_CASE("a job without GPUs sees none, unless berth grants none on its node") {
  const auto variables = [](const Machine& machine) {
    return grant_environment(std::get<Grant>(plan_grant(machine, {}, gpu_claim(1, 0))),
                             {{cuda_variable, "0"}})
        .set;
  };
  CHECK(variables(machine_with_gpus()).at(cuda_variable).empty());
  CHECK(variables(machine_with_gpus()).at(rocm_variable).empty());
  CHECK(!variables(test::machine_with(8, {})).contains(cuda_variable));
}

TEST_CASE("the ledger never grants a GPU twice, and refuses only when too few are free") {
  const test::ScratchDirectory folder;
  Ledger ledger(folder.path / "ledger.db");
  test::Dice dice(1);
  std::map<int, std::string> holders;
  for (int step = 0; step < 300; ++step) {
    const std::string job = std::to_string(dice.between(1, 6));
    if (ledger.find(job)) {
      ledger.erase(job, {});
      std::erase_if(holders, [&](const auto& held) { return held.second == job; });
      continue;
    }
    const Claim claim = gpu_claim(1, dice.between(0, 3));
    const auto answer = plan_grant(machine_with_gpus(), ledger.node_usage(), claim);
    REQUIRE(std::holds_alternative<Grant>(answer) == (claim.gpus <= 4 - std::ssize(holders)));
    if (!std::holds_alternative<Grant>(answer)) continue;
    ledger.record(job, std::get<Grant>(answer), {});
    const std::vector<Gpu> gpus = ledger.find(job).value().gpus.value();
    CHECK(std::ssize(gpus) == claim.gpus);
    for (const Gpu& gpu : gpus) CHECK(holders.emplace(gpu.number, job).second);
  }
}

}  // namespace berth
