#include "launch/hosts.hpp"

#include "tests/support/checks.hpp"

namespace berth::launch {

TEST_CASE("a host file counts slots") {
  CHECK(parse_host_file("b\r\nB\r\n\r\na:3 # fat\r\nb", "hosts") ==
        std::vector<Host>{{"b", Slots{3}}, {"a", Slots{3}}});
  CHECK(host_list(parse_host_file("a max_slots=3 slots=2\nb\tSlots=4 max-slots=8\nc max_slots=5", "hosts")) ==
        "a:2,b:4,c:5");
  CHECK_FAILS(parse_host_file("a\nb c", "hosts"), "hosts:2: \"b c\" is not a host");
  CHECK_FAILS(parse_host_file("a\nb:2 ifhn=c", "hosts"), "hosts:2: \"ifhn=c\" is not supported after a host");
  CHECK_FAILS(parse_host_list("a:0"), "the number of slots is \"0\"");
}

TEST_CASE("ranks fill the slots in order, and the next program goes on from there") {
  const auto hosts = parse_host_list("a:2,b:1");
  CHECK(host_list(RoundRobinHosts(hosts).take(std::nullopt)) == "a:2,b:1");
  CHECK(host_list(RoundRobinHosts(hosts).take(Slots{4})) == "a:2,b:1,a:1");
  CHECK(host_list(RoundRobinHosts(hosts, true).take(Slots{5})) == "a:1,b:1,a:2,b:1");
  RoundRobinHosts cycle(hosts);
  CHECK(host_list(cycle.take(Slots{1})) == "a:1");
  CHECK(host_list(cycle.take(Slots{2})) == "a:1,b:1");
  CHECK_FAILS(cycle.take(Slots{2049}), "limit of 1024");
}

}  // namespace berth::launch
