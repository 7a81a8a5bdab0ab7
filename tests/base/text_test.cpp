#include "base/text.hpp"

#include <nlohmann/json.hpp>

#include "base/message.hpp"
#include "base/nesting.hpp"
#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("lines keep their numbers under every line end") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = std::string("\xEF\xBB\xBF one ")
                                 .append(end)
                                 .append(end)
                                 .append("# none")
                                 .append(end)
                                 .append("\ttwo # x");
    const auto lines = content_lines(text);
    REQUIRE(lines.size() == 2);
    CHECK(lines[0].text == "one");
    CHECK(lines[0].number == 1);
    CHECK(lines[1].text == "two");
    CHECK(lines[1].number == 4);
  }
}

TEST_CASE("an integer fills its text") {
  CHECK(parse_integer("-12") == -12);
  for (const char* const text : {"", "1x", " 1", "1.0", "99999999999999999999"})
    CHECK_FALSE(parse_integer(text));
}

TEST_CASE("quoted text cannot drive a terminal") {
  CHECK(quote("a\x1b[2J\n") == R"("a\x1b[2J\n")");
  CHECK(quote("caf\xC3\xA9 \xFF") == "\"caf\xC3\xA9 \\xff\"");
  CHECK(quote(std::string(5000, 'x')).size() < 210);
}

TEST_CASE("a shell word stays one word") {
  CHECK(shell_word("self,shm") == "self,shm");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's $(here)") == R"('it'\''s $(here)')");
}

TEST_CASE("messages keep bytes that JSON text cannot") {
  const std::string bytes("a\xFF\0b", 4);
  CHECK(decode(encode(bytes)).get<std::string>() == bytes);
  CHECK(json_text("a\xFF") == "\"a\xEF\xBF\xBD\"");
}

TEST_CASE("a request may hold no floating-point number") {
  const Json whole = {{"count", INT64_MIN}, {"held", true}, {"queue", nullptr}, {"name", "\xfb"}};
  CHECK(decode_request(encode(whole)) == whole);
  for (const double number : {0.5, 0.1, 1e300, HUGE_VAL}) {
    const std::string bytes = encode({{"counts", {1, number}}});
    CHECK(decode(bytes).at("counts").at(1) == number);
    CHECK_FAILS(decode_request(bytes), "not whole");
  }
}

TEST_CASE("a deeply nested message is refused, and does not overflow the stack") {
  const auto nested = [](std::string_view level, std::size_t depth) {
    std::string bytes;
    for (; depth > 0; --depth) bytes += level;
    return bytes + '\1';
  };
  // An array, and a map with the key "k".
  for (const std::string_view level : {"\x81", "\xA1\x61k"}) {
    CHECK(decode(nested(level, deepest_nesting)).is_structured());
    CHECK_FAILS(decode(nested(level, deepest_nesting + 1)), "limit of 64 levels");
    CHECK_FAILS(decode(nested(level, 1'000'000)), "limit of 64 levels");
  }
  // Arrays, text and bytes of indefinite length, and tags.
  for (const char level : {'\x9F', '\x7F', '\x5F', '\xC6'})
    CHECK_FAILS(decode(std::string(1'000'000, level)), "berth never writes");
}

TEST_CASE("whatever is encoded is decoded, and no part of it is") {
  test::Dice dice(1);
  Json value = Json::array();
  for (int round = 0; round < 60; ++round) {
    const std::int64_t number = std::int64_t{dice.between(-3, 3)} * (std::int64_t{1} << dice.between(0, 60));
    const std::string text(static_cast<std::size_t>(dice.between(0, 300)), '\x81');
    value = dice.one_in(2) ? Json::array({number, value, 0.1, nullptr})
                           : Json::object({{text, value}, {"b", true}});
    const std::string bytes = encode(value);
    CHECK(decode(bytes) == value);
    const auto cut = static_cast<std::size_t>(dice.between(0, static_cast<int>(bytes.size()) - 1));
    CHECK_FAILS(decode(bytes.substr(0, cut)), "cut short");
  }
}

}  // namespace berth
