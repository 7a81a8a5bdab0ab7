#include <fmt/format.h>

#include "jdl/job_request.hpp"
#include "jdl/spelling.hpp"
#include "maui_policy/resource_list.hpp"
#include "tests/support/checks.hpp"

namespace berth::jdl {
namespace {

JobRequest on_eight_cores(const std::string& text) {
  return read_request(Document(text, "a.jdl"), [](Slots) { return Slots{8}; });
}
std::string resources_of(const std::string& text) { return to_resource_list(on_eight_cores(text).request); }

const std::string exact = ",nmatchpolicy=exactnode";
const std::string exact_and_alone = exact + ",naccesspolicy=singlejob";

}  // namespace

TEST_CASE("JDL's parallel attributes become a request") {
  CHECK(resources_of("Executable = \"a\"") == "procs=1");
  CHECK(resources_of("CpuNumber = 24") == "procs=24");
  CHECK(resources_of("NodeNumber = 24") == "procs=24");
  CHECK(resources_of("CpuNumber = 24; SMPGranularity = 8") == "nodes=3:ppn=8");
  CHECK(resources_of("CpuNumber = 20; SMPGranularity = 8") == "nodes=2:ppn=8+1:ppn=4");
  CHECK(resources_of("CpuNumber = 4; SMPGranularity = 8") == "nodes=1:ppn=4");
  CHECK(resources_of("SMPGranularity = 8") == "nodes=1:ppn=8");
  CHECK(resources_of("CpuNumber = 24; HostNumber = 3") == "nodes=3:ppn=8" + exact);
  CHECK(resources_of("CpuNumber = 10; HostNumber = 4") == "nodes=2:ppn=3+2:ppn=2" + exact);
  CHECK(resources_of("WholeNodes = true; HostNumber = 2") == "nodes=2:ppn=8" + exact_and_alone);
  CHECK(resources_of("WholeNodes = true; HostNumber = 2; SMPGranularity = 4") ==
        "nodes=2:ppn=8" + exact_and_alone);
  CHECK(resources_of("WholeNodes = true") == "nodes=1:ppn=8" + exact_and_alone);
  CHECK(resources_of("WholeNodes = \"Yes\"; CpuNumber = 20") == "nodes=3:ppn=8" + exact_and_alone);
  CHECK(resources_of("CpuNumber = 24; PPN = 8") == "nodes=3:ppn=8" + exact);
  CHECK(resources_of("CpuNumber = 2; Nodes = 3") == "procs=2");
  CHECK(resources_of("CpuNumber = 4; GPUNumber = 2") == "nodes=1:ppn=4:gpus=2");
  CHECK(resources_of("CpuNumber = 5; HostNumber = 2; GPUNumber = 1") ==
        "nodes=1:ppn=3:gpus=1+1:ppn=2:gpus=1" + exact);
}

TEST_CASE("CERequirements give nodes, ppn, memory and time") {
  for (const char* const terms :
       {"\"nodes == 3 && ppn == 8\"", "\"other.nodes==3&&other.PPN==8\"", "(8 == ppn && (Nodes == 3))",
        "\"ppn == 8\"; CpuNumber = 24", "\"nodes == 3\"; CpuNumber = 24"})
    CHECK(resources_of(fmt::format("CERequirements = {}", terms)) == "nodes=3:ppn=8" + exact);
  CHECK(resources_of("CERequirements = \"other.GlueHostMainMemoryRAMSize > 2000 && 90 <= "
                     "other.GlueCEPolicyMaxWallClockTime"
                     " && GlueHostMainMemoryRAMSize >= 100\"") == "procs=1,walltime=01:30:00,mem=2000mb");
  CHECK(
      on_eight_cores(
          R"jdl(MICNumber = 2; CERequirements = "ppn == 2 && nodes > 1 && (a || ppn == 4) && Member(\"X\", other.Tags)")jdl")
          .unhonoured ==
      std::vector<std::string>{"nodes > 1", "(a || ppn == 4)", "Member(\"X\", other.Tags)", "MICNumber = 2"});
}

TEST_CASE("values that are not positive, or contradict each other, are named") {
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"CpuNumber = 8; SMPGranularity = 4; HostNumber = 2",
            "HostNumber = 2 goes with SMPGranularity = 4 only if WholeNodes"},
           {"CpuNumber = 0", "a.jdl:1:13: CpuNumber = 0 is out of range"},
           {"HostNumber = -2", "HostNumber = -2 is out of range"},
           {"CpuNumber = 2.5", "CpuNumber is \"2.5\""},
           {"CERequirements = \"ppn == 0\"", "ppn == 0 is out of range"},
           {"CpuNumber = 4; NodeNumber = 2", "NodeNumber = 2 contradicts CpuNumber = 4"},
           {"CpuNumber = 4; cpunumber = 2", R"(is given twice, as "4" and as "2")"},
           {"CpuNumber = 2; HostNumber = 4", "HostNumber = 4 contradicts CpuNumber = 2"},
           {"CpuNumber = 20; PPN = 8", "CpuNumber = 20 contradicts PPN = 8"},
           {"PPN = 8; SMPGranularity = 4", "SMPGranularity = 4 contradicts PPN = 8"},
           {"CpuNumber = 16;\nCERequirements = \"nodes == 3 && ppn == 8\"",
            "a.jdl:2:18: CpuNumber = 16 contradicts nodes == 3 with ppn == 8"},
           {"HostNumber = 2; CERequirements = \"nodes == 3\"", "nodes == 3 contradicts HostNumber = 2"},
           {"WholeNodes = true; SMPGranularity = 16",
            "SMPGranularity = 16 contradicts WholeNodes on nodes of 8 cores"},
           {"WholeNodes = true; HostNumber = 2; CpuNumber = 17", "CpuNumber = 17 contradicts HostNumber = 2"},
           {"Type = \"collection\"; Nodes = {[a = 1]}", "a collection is not supported"},
           {"Nodes = [a = [b = 1]]", "a DAG is not supported"}}) {
    CAPTURE(row.first);
    CHECK_FAILS(on_eight_cores(row.first), row.second.c_str());
  }
}

TEST_CASE("a request has exactly the CPUs and hosts that were asked for") {
  test::Dice dice(1);
  for (int round = 0; round < 500; ++round) {
    const int cpus = dice.between(1, 200);
    const int other = dice.between(1, cpus);
    const bool by_hosts = dice.one_in(2);
    const Request request = on_eight_cores(fmt::format("CpuNumber = {}; {} = {}", cpus,
                                                       by_hosts ? "HostNumber" : "SMPGranularity", other))
                                .request;
    std::int64_t hosts = 0;
    for (const RequestPart& part : request.parts) hosts += part.count;
    CHECK(request.slots() == Slots{cpus});
    CHECK(hosts == (by_hosts ? other : divide_rounding_up(cpus, other)));
  }
}

TEST_CASE("a misspelt parallel attribute gets a warning, and no other does") {
  CHECK(spelling_warnings(
            Document("A = 1;\n CpuNumbr = 2; WholeNode = true; Nodes = 3; SMP_Granularity = 2", "a.jdl")) ==
        std::vector<std::string>{
            "a.jdl:2:2: \"CpuNumbr\" has no effect. Did you mean CpuNumber?",
            "a.jdl:2:16: \"WholeNode\" has no effect. Did you mean WholeNodes?",
            "a.jdl:2:34: \"Nodes\" has no effect. Did you mean HostNumber?",
            "a.jdl:2:45: \"SMP_Granularity\" has no effect. Did you mean SMPGranularity?"});
  CHECK(spelling_warnings(Document("CPUNUMBER = 1; GPUNumber = 1; Requirements = a; Requirement = a; "
                                   "NodeName = a; VO = a; Nodes = {}",
                                   "a.jdl"))
            .empty());
}

}  // namespace berth::jdl
