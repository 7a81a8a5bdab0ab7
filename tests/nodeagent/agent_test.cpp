#include "nodeagent/agent.hpp"

#include "nodeagent/verbs.hpp"
#include "tests/nodeagent/support.hpp"

namespace berth {

TEST_CASE("libibverbs loads, and names only devices that sysfs has") {
  for (const VerbsPort& port : verbs_ports())
    CHECK(std::filesystem::exists("/sys/class/infiniband/" + port.device));
  CHECK_NOTHROW(verbs_ports());
}

TEST_CASE("reserve and release are safe to repeat, and each node has its own ledger") {
  const test::ScratchDirectory home;
  const Agent agent(home.path, "n1");
  const Machine machine = test::machine_with(8, {4});
  const std::string job = "7'; DROP TABLE grants; --";

  const auto grant = std::get<Grant>(agent.reserve(job, {Slots{4}}, machine));
  CHECK(std::get<Grant>(agent.reserve(job, {Slots{4}}, machine)) == grant);
  CHECK(agent.grant_of(job) == grant);
  CHECK(std::filesystem::is_directory(grant.tempdir));
  CHECK(total(agent.node_usage(machine.units).granted) == Contexts{2});
  CHECK_FAILS(agent.reserve(job, {Slots{2}}, machine), "already holds another grant");
  CHECK_FALSE(Agent(home.path, "n2").grant_of(job));

  agent.release(job);
  agent.release(job);
  CHECK_FALSE(std::filesystem::exists(grant.tempdir));
  CHECK(agent.node_usage(machine.units).cores.empty());
  CHECK(agent.node_usage(machine.units).granted.empty());
}

TEST_CASE("a late reaper leaves alone the new grant of a job whose old one it had found lapsed") {
  const test::ScratchDirectory home;
  const Agent agent(home.path, "n1");
  const Machine machine = test::machine_with(8, {4});

  agent.reserve("7", {Slots{4}}, machine, {.lifetime = Seconds(-1)});
  agent.release("7", {.only_if_lapsed = true});
  CHECK_FALSE(agent.grant_of("7"));

  const auto renewed = std::get<Grant>(agent.reserve("7", {Slots{4}}, machine));
  agent.release("7", {.only_if_lapsed = true});
  CHECK(agent.grant_of("7") == renewed);
  CHECK(agent.reap().empty());
  agent.release("7");
}

TEST_CASE("a node's name cannot lead out of the home") {
  CHECK_FAILS(Agent("/home", "../x"), "is not a node's name");
}

}  // namespace berth
