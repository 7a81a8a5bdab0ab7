#include "base/files.hpp"
#include "cli/pbs/handover.hpp"
#include "maui_policy/resource_list.hpp"
#include "queue/job_environment.hpp"
#include "queue/select_as_nodes.hpp"
#include "tests/support/checks.hpp"

namespace berth::cli {
namespace {

std::string as_nodes(std::string_view resources) {
  return to_resource_list(select_as_nodes(parse_resource_list(resources)));
}

std::string node_file_on(const Cluster& allocation, const std::string& resources) {
  return node_file_text(
      {.resources = resources, .hosts = hosts_with_ranks(parse_resource_list(resources), allocation)});
}

}  // namespace

TEST_CASE("only what Torque's qsub cannot take is served by berth's") {
  const test::ScratchDirectory folder;
  const auto is_berths = [&](Arguments arguments, std::string_view script = "date\n") {
    write_file(folder.path / "job.sh", script);
    arguments.push_back(folder.path / "job.sh");
    return is_in_pbs_pro_dialect("qsub", arguments);
  };
  CHECK(is_berths({"-Vlwalltime=1,select=2"}));
  CHECK(is_berths({"-u", "ann", "-W", "umask=022,block=true"}));
  CHECK(is_berths({"-koed"}));
  CHECK(is_berths({"--", "cat"}));
  CHECK(is_berths({}, "#!/bin/sh\n#PBS -j oe -l select=1\ndate\n"));
  CHECK(is_berths({"-C", "#X"}, "#X -l select=1\ndate\n"));
  CHECK(!is_berths({"-J", "7", "-P", "ann", "-k", "oe", "-l", "nodes=2:select"}));
  CHECK(!is_berths({"-N", "-lselect=1", "-v", "select=1", "-F", "--"}));
  CHECK(!is_berths({}, "##PBS -l select=1\ndate\n#PBS -l select=1\n"));
  CHECK(!is_berths({}, ""));
  CHECK(!is_in_pbs_pro_dialect("qsub", {folder.path / "absent"}));
  CHECK(is_in_pbs_pro_dialect("qstat", {"-fFjson"}));
  CHECK(!is_in_pbs_pro_dialect("qstat", {"-f", "-uFred"}));
}

TEST_CASE("select= becomes the nodes= that gives each chunk what it asks for") {
  CHECK(as_nodes("select=2:ncpus=8:mpiprocs=2:mem=3gb:ngpus=1:fat=true,place=scatter:excl") ==
        "nodes=2:ppn=8:fat:gpus=1,nmatchpolicy=exactnode,naccesspolicy=singlejob,mem=6gb");
  CHECK(as_nodes("select=2:ncpus=2:ngpus=1:mem=1gb+1:ncpus=3:host=n1:mem=5gb,place=pack") ==
        "nodes=n1:ppn=7:gpus=2,nmatchpolicy=pack,mem=7gb");
  CHECK(as_nodes("select=3:ncpus=2:host=n1") == "nodes=n1:ppn=6,nmatchpolicy=pack");
  CHECK(as_nodes("select=1:ncpus=2:mem=4gb+2:ncpus=4") == "nodes=1:ppn=2+2:ppn=4,nmatchpolicy=pack,mem=20gb");
  CHECK(as_nodes("select=40:arch=x86_64") == "procs=40,arch=x86_64");
  CHECK_FAILS(as_nodes("select=1:scratch=1gb"), "scratch=1gb in select= is not supported on Torque");
  CHECK_FAILS(as_nodes("select=1:arch=arm+1"), "a different arch for each chunk");
  CHECK_FAILS(as_nodes("select=2,place=group=rack"), "place=group");
}

TEST_CASE("each host that Torque gives gets the ranks of the chunks that it was chosen for") {
  const Cluster hosts = {{.name = "a", .cores = {4}},
                         {.name = "b", .cores = {4}, .consumables = {{resource::gpus, 1}}}};
  CHECK(node_file_on(hosts, "select=1:ncpus=4:ngpus=1+1:ncpus=4:mpiprocs=2:mem=1gb") == "b\na\na\n");
  CHECK(node_file_on(hosts, "select=1:ncpus=4:mpiprocs=0:host=a+2:ncpus=2") == "b\nb\n");
  CHECK(node_file_on(hosts, "select=1:ncpus=4:mpiprocs=2:host=a+2:ncpus=2") == "a\na\nb\nb\n");
  CHECK_FAILS(node_file_on(hosts, "select=1:ncpus=5+1:ncpus=3"), "do not hold the chunks");
}

}  // namespace berth::cli
