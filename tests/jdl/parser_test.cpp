#include <boost/algorithm/string/replace.hpp>

#include "base/nesting.hpp"
#include "jdl/job_request.hpp"
#include "tests/support/checks.hpp"

namespace berth::jdl {
namespace {

const std::string all_syntax = R"jdl(# a comment
[
  Executable = "a\\b \"c\" # \101\&" " d";  // another
  /* and
     another */ 'odd name' = {1, -2.5e-3, .5, 0x1F, 10K, "x", {}, [inner = true;],};
  Requirements = other.GlueCEStateStatus == "Production" && !(a.b.c[0].d =?= undefined || x isnt error)
      && RegExp(".*\.ch", other.GlueCEUniqueID) && (~1 | 2 ^ 3 & 4) >>> 1 <= 5 % 2;
  Rank = other.Waiting == 0 ? other.Free : -other.Waiting * 2 / (1 + .root.x);;
  Arguments = "two
lines"
];
)jdl";

}  // namespace

TEST_CASE("all of JDL's syntax parses, however the file was saved") {
  for (const std::string& text :
       {all_syntax, "\xEF\xBB\xBF" + boost::replace_all_copy(all_syntax, "\n", "\r\n"),
        boost::replace_all_copy(all_syntax, "\n", "\r")}) {
    const Document document(text, "a.jdl");
    CHECK(document.attributes().size() == 5);
    CHECK(document.text("EXECUTABLE") == "a\\b \"c\" # A& d");
    CHECK(document.text("arguments") == "two\nlines");
    CHECK(document.items("odd name").size() == 8);
    CHECK(document.find("Requirements")->parts.size() == 4);
  }
}

TEST_CASE("a syntax error has its line, column and cause") {
  for (const auto& row : std::vector<std::pair<std::string, std::string>>{
           {"A = 1\nB = 2;", R"(a.jdl:1:6: expected ";" after the value of "A")"},
           {"A = \"é\"; B = \"x;\n", "a.jdl:1:14: this quote is never closed"},
           {"[\n A = {1 2};\n]", R"(a.jdl:2:9: expected "," or "}", and found "2")"},
           {"[ A = 1;", "a.jdl:1:9: expected an attribute's name or \"]\", and found the end"},
           {"A = /bin/ls;", "a.jdl:1:5: expected a value, and found \"/\""},
           {"A = (1 + );", "a.jdl:1:10: expected a value"},
           {"A = 3x4;", "a.jdl:1:5: \"3x4\" is not a number"},
           {"A 1;", R"(a.jdl:1:3: expected "=" after "A")"},
           {"A = “x”;", "a.jdl:1:5: \"“\" has no meaning here"},
           {"A = 1; /* x", "a.jdl:1:8: this comment is never closed"},
           {"\xFF\xFE"
            "A",
            "a.jdl:1:1: this is not UTF-8"},
           {"# nothing", "there is no attribute"},
           {"\nCERequirements = \"nodes == \";",
            "a.jdl:2:18: in CERequirements, at 1:10: expected a value"}}) {
    CAPTURE(row.first);
    CHECK_FAILS(read_request(Document(row.first, "a.jdl"), {}), row.second.c_str());
  }
}

TEST_CASE("JDL is limited in size and depth, and long runs need no depth") {
  const auto nested = [](std::size_t depth) {
    return "A = " + std::string(depth, '{') + std::string(depth, '}');
  };
  CHECK(Document(nested(deepest_nesting), "a.jdl").attributes().size() == 1);
  CHECK_FAILS(Document(nested(deepest_nesting + 1), "a.jdl"), "nested past the limit of 64");
  CHECK_FAILS(Document(std::string(longest_jdl + 1, ' '), "a.jdl"), "limit of 1 MiB");
  for (const std::string link : {"&&b", "?b:c", "[0]", "+-1"}) {
    std::string text = "A = a";
    for (int count = 0; count < 20'000; ++count) text += link;
    CHECK(Document(text, "a.jdl").find("A")->parts.size() > 20'000);
  }
}

TEST_CASE("a damaged file is read or refused with its place") {
  test::Dice dice(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = all_syntax;
    const auto anywhere = [&] {
      return static_cast<std::size_t>(dice.between(0, static_cast<int>(text.size()) - 1));
    };
    for (int damage = dice.between(1, 3); damage > 0; --damage) text[anywhere()] = text[anywhere()];
    try {
      read_request(Document(text.substr(0, dice.one_in(4) ? anywhere() : text.size()), "a.jdl"), {});
    } catch (const Error& fault) {
      CHECK(std::string_view(fault.what()).starts_with("a.jdl:"));
      ++refused;
    }
  }
  CHECK(refused > 100);
}

}  // namespace berth::jdl
