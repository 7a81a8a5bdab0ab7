#include "tests/maui_policy/support.hpp"

namespace berth {

TEST_CASE("a request has parts, with ppn and properties in any order") {
  const Request request = parse_resource_list("nodes=2:bigmem:ppn=8:ib+n07+3");
  const std::vector<RequestPart> parts = {
      {2, "", Slots{8}, {"bigmem", "ib"}}, {1, "n07", {}, {}}, {3, "", {}, {}}};
  CHECK(request.parts == parts);
  CHECK(request.slots() == Slots{20});
}

TEST_CASE("letter case and blanks do not matter") {
  CHECK(parse_resource_list("NODES=2:PPN=8, NMatchPolicy=EXACTNODE") ==
        parse_resource_list("nodes=2:ppn=8,nmatchpolicy=exactnode"));
}

TEST_CASE("a later list overrides an earlier one, resource by resource") {
  Request request = parse_resource_list("nodes=2:ppn=8,walltime=1:30:00");
  apply_resource_list(request, "procs=5");
  CHECK(to_resource_list(request) == "procs=5,walltime=01:30:00");
}

TEST_CASE("a resource list reads back as it was written") {
  for (const char* const list :
       {"nodes=1", "nodes=n1:ppn=2:ib+4,nmatchpolicy=exactnode+exactproc",
        "procs=7,nmatchpolicy=pack,naccesspolicy=singlejob,walltime=100:00:01",
        "nodes=2,cput=00:10:00,mem=3gb,pmem=1500mb,feature=ib&&!old,same=model:ib,mpi=auto,qos=high"}) {
    CHECK(to_resource_list(parse_resource_list(list)) == list);
  }
  CHECK(parse_resource_list("walltime=1:02:03:04").walltime == std::chrono::seconds(93784));
}

TEST_CASE("a bad request is refused, naming the fault") {
  const std::vector<std::pair<std::string, const char*>> faults = {
      {"nodes=0", "the number of nodes is \"0\""},
      {"nodes=-1", "the number of nodes is \"-1\""},
      {"nodes=2.5", "the number of nodes is \"2.5\""},
      {"nodes=99999999999999999999", "the number of nodes"},
      {"nodes=1000000000:ppn=1000000000", "more slots than any cluster"},
      {"nodes=", "empty piece"},
      {"nodes=2+", "empty piece"},
      {"nodes=2:ppn=", "ppn is \"\""},
      {"nodes=2:ppn", "neither a host nor a property"},
      {"nodes=2:8", "neither a host nor a property"},
      {"nodes=2:ppn=2:ppn=4", "ppn twice"},
      {"nodes=ppn=2", "lacks a count"},
      {"nodes=2:mics=1", "\"mics=1\" in nodes= is not supported"},
      {"nodes=2,ppn=4", "Join them with a colon"},
      {"nodes=2,procs=4", "together"},
      {"ddisk=1gb", "\"ddisk=1gb\" is not supported"},
      {"mem=4 furlongs", "mem is \"4 furlongs\""},
      {"feature=ib&&", "needs a name"},
      {"nodes", "resource=value"},
      {"walltime=soon", "walltime is \"soon\""},
      {"nmatchpolicy=tight", "\"tight\" is not a policy"},
      {"nodes=" + std::string(1 << 20, '1'), "limit of 1 MiB"}};
  for (const auto& fault : faults) CHECK_FAILS(parse_resource_list(fault.first), fault.second);
}

TEST_CASE("sizes are read as Torque reads them") {
  for (const char* const size : {"2gb", "2G", "2gbb", "2GBytes", "256mw"})
    CHECK(parse_size(size, "mem") == Bytes{std::int64_t{2} << 30});
  CHECK(parse_size("1pb", "mem") == Bytes{std::int64_t{1} << 50});
  for (const char* const size : {"2gib", "2bb", "2xb", "2.5gb", "2gb:ppn=4", "2pb"})
    CHECK_FAILS(parse_size(size, "mem"), "Give a whole number");
}

TEST_CASE("a later -l never changes the kind of request unremarked") {
  const std::vector<std::string> kinds = {"nodes=2:ppn=4", "procs=3", "NCPUS=1"};
  for (const std::string& first : kinds) {
    for (const std::string& second : kinds) {
      ResourceOptions options;
      CHECK(options.add(first + ",mem=1gb").empty());
      CHECK(options.add("walltime=10").empty());
      if (first != second && (first == kinds.back() || second == kinds.back())) {
        CHECK_FAILS(options.add(second), "together are not supported");
        continue;
      }
      CHECK(options.add(second).empty() == (first == second));
      CHECK(options.request().slots() == parse_resource_list(second).slots());
    }
  }
}

}  // namespace berth
