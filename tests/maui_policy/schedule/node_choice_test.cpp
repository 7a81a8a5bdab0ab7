#include "maui_policy/schedule/node_load.hpp"
#include "tests/maui_policy/schedule/trial.hpp"

namespace berth {
namespace {

constexpr std::string_view two_partitions = R"(NODEALLOCATIONPOLICY FIRSTAVAILABLE
NODECFG[n1] PARTITION=old
NODECFG[n2] PARTITION=old
NODECFG[n3] PARTITION=New
NODECFG[n4] PARTITION=New
)";

// Where a job of ann in the group lab lands, on five nodes of which n5 is in no partition.
std::string hosts_under(const std::string& config, std::string_view resources) {
  return Trial("n[1-5] np=2", std::string(two_partitions) + config)
      .add(resources, 0, {{"ann", "lab"}})
      .hosts(0);
}

}  // namespace

TEST_CASE("a job stays within one partition") {
  Trial trial("n[1-5] np=2", two_partitions);
  CHECK(trial.add("procs=2").add("procs=4").hosts(1) == "n3 n4");
  CHECK(trial.refusal("procs=5").find("agree on partition") != std::string::npos);
  CHECK(hosts_under("", "procs=1,partition=new") == "n3");
  CHECK(hosts_under("", "procs=1,partition=DEFAULT") == "n5");
  CHECK(trial.refusal("procs=1,partition=gone").find("gone, which has no nodes") != std::string::npos);
}

TEST_CASE("PLIST and PDEF combine as in Maui") {
  CHECK(hosts_under("USERCFG[ann] PLIST=new", "procs=1") == "n1");
  CHECK(hosts_under("SYSCFG PLIST=\nUSERCFG[ann] PLIST=new", "procs=1") == "n3");
  CHECK(hosts_under("SYSCFG PLIST=\nUSERCFG[ann] PLIST=new", "nodes=n1").empty());
  CHECK(hosts_under("SYSCFG PLIST=\nUSERCFG[ann] PLIST=new", "procs=1,partition=old").empty());
  CHECK(hosts_under("SYSCFG PLIST=new\nGROUPCFG[lab] PLIST=old", "procs=1") == "n1");
  CHECK(hosts_under("SYSCFG PLIST=\nUSERCFG[bob] PLIST=new", "procs=1").empty());
  CHECK(hosts_under("USERCFG[ann] PLIST=old:new&\nGROUPCFG[lab] PLIST=new:default&", "procs=1") == "n3");
  CHECK(hosts_under("USERCFG[ann] PLIST=old&\nGROUPCFG[lab] PLIST=default^", "procs=1") == "n5");
  CHECK(hosts_under("USERCFG[DEFAULT] PLIST=old&\nUSERCFG[ann] PLIST=new&", "procs=1") == "n3");
  CHECK(hosts_under("USERCFG[DEFAULT] PLIST=new&\nUSERCFG[ann] MAXJOB=9", "procs=1") == "n3");
  CHECK(hosts_under("SYSCFG PDEF=default\nGROUPCFG[lab] PDEF=new", "procs=1") == "n3");
  CHECK(hosts_under("SYSCFG PDEF=default", "procs=1") == "n5");
  CHECK(hosts_under("SYSCFG PDEF=default", "procs=4") == "n1 n2");
}

TEST_CASE("a job stays within one node set") {
  const auto hosts = [](const std::string& config, std::string_view resources) {
    return Trial(
               "a[1-3] np=1 left\nb[1-2] np=1 right\nc1 np=1",
               "NODEALLOCATIONPOLICY FIRSTAVAILABLE\nNODESETPOLICY ONEOF\nNODESETLIST left right\n" + config)
        .add(resources)
        .hosts(0);
  };
  CHECK(hosts("", "procs=2") == "b1 b2");
  CHECK(hosts("", "procs=3") == "a1 a2 a3");
  CHECK(hosts("", "procs=4").empty());
  CHECK(hosts("NODESETPRIORITYTYPE BESTRESOURCE", "procs=2") == "a1 a2");
  CHECK(hosts("NODESETPRIORITYTYPE BESTFIT", "procs=2") == "b1 b2");
  CHECK(hosts("NODESETPRIORITYTYPE WORSTFIT", "procs=2") == "a1 a2");
  CHECK(hosts("NODESETPOLICY ANYOF", "procs=5") == "a1 a2 a3 b1 b2");
  CHECK(hosts("NODESETPOLICY ANYOF", "procs=6").empty());
  CHECK(hosts("", "procs=1,nodeset=FIRSTOF:FEATURE:left") == "a1");
  CHECK(hosts("", "nodes=a1+c1") == "a1 c1");

  const std::string speeds =
      "NODESETPOLICY ONEOF\nNODESETATTRIBUTE PROCSPEED\nNODECFG[DEFAULT] PROCSPEED=2000\n"
      "NODECFG[n1] PROCSPEED=2100\nNODECFG[n2] PROCSPEED=3000\n";
  CHECK(Trial("n[1-3] np=1", speeds).refusal("procs=2").find("within one node set") != std::string::npos);
  CHECK(Trial("n[1-3] np=1", speeds + "NODESETTOLERANCE 0.1").add("procs=2").hosts(0) == "n1 n3");
}

TEST_CASE("NODEALLOCATIONPOLICY PRIORITY follows each node's formula") {
  const auto second_host = [](const std::string& config) {
    return Trial("n1 np=8 mem=8gb\nn2 np=6 mem=6gb\nn3 np=2 mem=1gb",
                 "NODEALLOCATIONPOLICY PRIORITY\n" + config)
        .add("nodes=n1:ppn=4,mem=4gb")
        .add("procs=1")
        .hosts(1);
  };
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF='CPROCS'") == "n1");
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF=APROCS") == "n2");
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF='0.5 * AMEM'") == "n2");
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF='- APROCS'") == "n3");
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF='-APROCS + 10*JOBCOUNT'") == "n1");
  CHECK(second_host("NODECFG[DEFAULT] PRIORITYF='CPROCS + -1 * LOAD'") == "n2");
  CHECK(second_host("NODECFG[n3] PRIORITY=5") == "n3");
  CHECK_FAILS(second_host("NODECFG[n1] PRIORITYF='APROCS * LOAD'"), "maui.cfg:2: PRIORITYF is");
  CHECK_FAILS(second_host("NODECFG[n1] PRIORITYF='2 +'"), "maui.cfg:2: PRIORITYF is");
}

TEST_CASE("a node's measured load keeps jobs from it") {
  const auto starts_beside = [](std::string_view config, NodeMeasurement measurement,
                                std::string_view resources) {
    Trial trial("n1 np=8 mem=8gb", config);
    NodeLoadMonitor().update(trial.schedule(), 0, measurement, Trial::monday);
    if (!trial.add(resources).hosts(0).empty()) return true;
    CHECK(trial.why(0).rule == "load");
    return false;
  };
  CHECK(starts_beside("", {20.0}, "procs=8"));
  CHECK(starts_beside("NODEAVAILABILITYPOLICY COMBINED", {3.9}, "procs=5"));
  CHECK_FALSE(starts_beside("NODEAVAILABILITYPOLICY COMBINED", {3.9}, "procs=6"));
  CHECK(starts_beside("NODECFG[n1] MAXLOAD=4", {3.9}, "procs=8"));
  CHECK_FALSE(starts_beside("NODEMAXLOAD 4", {4.0}, "procs=1"));
  CHECK(starts_beside("NODEMAXLOAD 6\nNODELOADPOLICY ADJUSTPROCS", {2.1}, "procs=4"));
  CHECK_FALSE(starts_beside("NODEMAXLOAD 6\nNODELOADPOLICY ADJUSTPROCS", {2.1}, "procs=5"));
  const NodeMeasurement full{0.0, Bytes{6LL << 30}};
  CHECK(starts_beside("NODEAVAILABILITYPOLICY COMBINED:PROCS", full, "mem=4gb"));
  CHECK_FALSE(starts_beside("NODEAVAILABILITYPOLICY DEDICATED:PROCS COMBINED:MEM", full, "mem=4gb"));
}

TEST_CASE("neither a running job's extra load nor an ended job's keeps the next job from its reservation") {
  Trial trial("n1 np=8", "NODEAVAILABILITYPOLICY COMBINED");
  Schedule schedule = trial.add("procs=4,walltime=100").add("procs=8,walltime=100").cycled();
  NodeLoadMonitor monitor;
  monitor.update(schedule, 0, {4.5}, Trial::monday + Seconds(10));
  Schedule overloaded = schedule;
  monitor.update(overloaded, 0, {30.0}, Trial::monday + Seconds(10));
  run_cycle(overloaded, Trial::monday + Seconds(10));
  CHECK(overloaded.allocation_of(1).span.start == Trial::monday + Seconds(100));

  schedule.remove(0, Trial::monday + Seconds(20));
  monitor.update(schedule, 0, {4.5}, Trial::monday + Seconds(20));
  CHECK(run_cycle(schedule, Trial::monday + Seconds(20)).started == std::vector<JobKey>{1});
}

}  // namespace berth
