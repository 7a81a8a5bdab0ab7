#include <map>

#include "base/files.hpp"
#include "nodeagent/amd_gpus.hpp"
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

TEST_CASE("a GPU that another queue's job has is granted only when no other is left") {
  Machine machine = machine_with_gpus();
  for (Gpu& gpu : machine.gpus) gpu.is_in_use = gpu.number != 3;
  const auto granted = [&](std::int64_t count) {
    return grant_environment(std::get<Grant>(plan_grant(machine, {}, gpu_claim(1, count))), {})
        .set.at(cuda_variable);
  };
  CHECK(granted(1) == "3");
  CHECK(granted(2) == "2,3");
}

TEST_CASE("AMD's GPUs are numbered as ROCm numbers them, and are near their PCI device's cores") {
  const test::ScratchDirectory root;
  const auto put = [&](const std::string& path, std::string_view text) {
    std::filesystem::create_directories((root.path / path).parent_path());
    write_file(root.path / path, text);
  };
  const auto add_node = [&](int node, int simd_count, int location) {
    put(fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", node),
        fmt::format(
            "simd_count {}\nlocation_id {}\ndomain 1\ndrm_render_minor {}\nhive_id 18446744073709551615\n",
            simd_count, location, 128 + node));
    put(fmt::format("dev/dri/renderD{}", 128 + node), "");
  };
  // Eight NUMA nodes come first, so that the order of the names differs from that of the numbers.
  for (int node = 0; node < 8; ++node) add_node(node, 0, 0);
  add_node(8, 440, 0x0300);
  add_node(9, 440, 0xc108);
  add_node(10, 152, 0x8301);
  std::filesystem::remove(root.path / "dev/dri/renderD136");
  put("sys/bus/pci/devices/0001:c1:01.0/local_cpulist", "0-3\n");
  put("sys/bus/pci/devices/0001:83:00.0/local_cpulist", "4-7\n");

  Machine machine = test::machine_with(8, {});
  machine.gpus = probe_amd_gpus(root.path / "sys", root.path / "dev");
  REQUIRE(machine.gpus.size() == 2);
  CHECK(machine.gpus[0].near_cores == std::set{0, 1, 2, 3});
  CHECK(probe_amd_gpus(root.path, root.path).empty());

  Ledger ledger(root.path / "ledger.db");
  ledger.record("1", std::get<Grant>(plan_grant(machine, {.gpus = {0}}, gpu_claim(2, 1))), {});
  const Grant grant = ledger.find("1").value();
  CHECK(grant.cores == std::vector<CoreId>{4, 5});
  CHECK(grant_environment(grant, {}).set.at(rocm_variable) == "1");
  CHECK(grant_environment(grant, {}).set.at(cuda_variable) == "0");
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
