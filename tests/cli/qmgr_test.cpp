#include "cli/admin/qmgr_directive.hpp"
#include "tests/support/checks.hpp"

namespace berth::cli {

TEST_CASE("qmgr's directives may be cut short, joined and commented") {
  using Attributes = std::vector<QmgrDirective::Attribute>;
  const auto all = parse_qmgr_line("p s; S Queues a,b@head max_running+=2, acl_hosts = \"n1,n2;#\" # ours\r");
  REQUIRE(all.size() == 2);
  CHECK((all[0].command == QmgrDirective::Command::print && all[0].object == QmgrDirective::Object::server));
  CHECK((all[1].command == QmgrDirective::Command::set && all[1].object == QmgrDirective::Object::queue));
  CHECK(all[1].names == std::vector<std::string>{"a", "b"});
  CHECK(all[1].attributes == Attributes{{"max_running", "+=", "2"}, {"acl_hosts", "=", "n1,n2;#"}});

  for (const char* const line :
       {"set server scheduling = true", "set server scheduling=true", "s s head scheduling =true"})
    CHECK(parse_qmgr_line(line).at(0).attributes == Attributes{{"scheduling", "=", "true"}});
  CHECK(parse_qmgr_line("unset server max_running").at(0).attributes == Attributes{{"max_running"}});
  CHECK(parse_qmgr_line("  # nothing").empty());
  CHECK_FAILS(parse_qmgr_line("active queue a"), "\"active\" is not supported");
  CHECK_FAILS(parse_qmgr_line("set server default_queue = 'a"), "not closed");
}

}  // namespace berth::cli
