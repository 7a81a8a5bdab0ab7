#include "managers/context_report.hpp"
#include "managers/job_grants.hpp"
#include "managers/site_file.hpp"
#include "managers/slurm/client.hpp"
#include "managers/torque/client.hpp"
#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("a site file reads the same however it was saved, and names what is wrong") {
  const SiteFile clean = parse_site_file("engine = slurm\nstate = /local/berth\n", "site.conf");
  CHECK(clean == SiteFile{.manager = Manager::slurm, .state = "/local/berth"});
  CHECK(parse_site_file("\xEF\xBB\xBF# ours\r\n\r\n\tENGINE=Slurm\r\nState\t=\t/local/berth # fast",
                        "site.conf") == clean);
  CHECK(parse_site_file(to_string(clean), "site.conf") == clean);
  CHECK_FAILS(parse_site_file("engine = lsf", "site.conf"),
              "site.conf:1: the engine \"lsf\" is not supported");
  CHECK_FAILS(parse_site_file("\nstate = berth", "site.conf"), "site.conf:2: state is \"berth\"");
  CHECK_FAILS(parse_site_file("states = /a", "site.conf"), "\"states\" is not supported");
  CHECK_FAILS(parse_site_file("state = /a\nSTATE = /b", "site.conf"), "is given twice");
}

TEST_CASE("Torque's slot lists read the same as ranges and one by one") {
  const torque::SlotList jobs = {{"12.head", {0, 1, 2, 6}}, {"13[4].head", {4}}};
  CHECK(torque::parse_node_jobs("0-2,6/12.head,4/13[4].head") == jobs);
  CHECK(torque::parse_node_jobs("0/12.head, 1/12.head, 2/12.head, 4/13[4].head, 6/12.head") == jobs);
  CHECK(torque::parse_node_jobs("").empty());
  const torque::SlotList hosts = {{"n2", {0, 1, 5}}, {"n1", {3}}};
  CHECK(torque::parse_exec_host("n2/0-1,5+n1/3") == hosts);
  CHECK(torque::parse_exec_host("n2/5+n2/1+n2/0+n1/3") == hosts);
}

TEST_CASE("Slurm's lists expand") {
  using Names = std::vector<std::string>;
  CHECK(slurm::expand_hosts("n[1-2,09-10],big,r[1-2]c[3,4]-ib") ==
        Names{"n1", "n2", "n09", "n10", "big", "r1c3-ib", "r1c4-ib", "r2c3-ib", "r2c4-ib"});
  for (const char* const bad :
       {"n[1-", "n[2-1]", "n[a]", "n[0-9223372036854775807]", "n[1-999][1-999][1-999]"})
    CHECK_FAILS(slurm::expand_hosts(bad), "is not a list of nodes");
  CHECK(slurm::expand_counts("4(x2),3") == std::vector<Slots>{{4}, {4}, {3}});
  CHECK_FAILS(slurm::expand_counts("4(x"), "is not a list of counts");
  CHECK(slurm::contexts_in_gres("gpu:a100:2(S:0),contexts:16") == Contexts{16});
  CHECK(slurm::contexts_in_gres("gres:contexts:2") == Contexts{2});
  CHECK(slurm::contexts_in_gres("gres/gpu:1,gres/contexts:2") == Contexts{2});
  CHECK(slurm::contexts_in_gres("gpu:2") == Contexts{});
}

TEST_CASE("a job's name cannot change the CPUs that Slurm gave it") {
  const std::string truth = "   JOB_GRES=(null)\n     Nodes=n[1-2] CPU_IDs=3-4,6 Mem=0 GRES=\n";
  const auto honest = slurm::parse_node_cpus("JobId=9 JobName=x\n" + truth);
  REQUIRE(honest.size() == 2);
  CHECK(honest.back().cpus == std::set{3, 4, 6});
  const auto forged =
      slurm::parse_node_cpus("JobId=9 JobName=\n Nodes=n1 CPU_IDs=0-7\n Nodes=[ CPU_IDs=\nJobId=1\n" + truth);
  REQUIRE(forged.size() == 1);
  CHECK(forged.front().node == "n2");
}

TEST_CASE("a node's report of its contexts survives its text") {
  const ContextReport report{2, {4}, {32}, {16}, {9}, {{"17", {2}}, {"18[3]", {4}}}};
  CHECK(parse_context_report(to_string(report)) == report);
  CHECK(report.held_outside() == Contexts{1});
  for (const char* const other : {"", "ERROR", "units:1;sharers:0", "units:-1"})
    CHECK(!parse_context_report(other));
}

TEST_CASE("a manager's slots are tied to hardware only if they match it") {
  const Machine hardware{.cores = {0, 2, 1}, .threads = {{0, {0, 3}}, {1, {1, 4}}, {2, {2, 5}}}};
  CHECK(machine_in_slots(hardware, {1}, Slots{3}).threads == decltype(Machine::threads){{2, {2, 5}}});
  CHECK(machine_in_slots(hardware, {1, 2}, Slots{6}).threads ==
        decltype(Machine::threads){{3, {3}}, {2, {2}}});
  const Machine overbooked = machine_in_slots(hardware, {6, 7}, Slots{8});
  CHECK(overbooked.cores == std::vector{6, 7});
  CHECK(overbooked.other_cores == Slots{6});
  CHECK(overbooked.threads.empty());
}

}  // namespace berth
