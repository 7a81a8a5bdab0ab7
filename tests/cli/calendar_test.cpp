#include "cli/common/calendar.hpp"

#include "tests/support/checks.hpp"

namespace berth::cli {

TEST_CASE("times on the local clock") {
  const Time now = parse_pbs_time("202612251800.30", {}, "-a");
  CHECK(date_text(now) == "Fri Dec 25 18:00:30 2026");
  const auto pbs = [&](std::string_view text) { return date_text(parse_pbs_time(text, now, "-a")); };
  CHECK(pbs("1830") == "Fri Dec 25 18:30:00 2026");
  CHECK(pbs("0900") == "Sat Dec 26 09:00:00 2026");
  CHECK(pbs("030900") == "Sun Jan  3 09:00:00 2027");
  CHECK(pbs("07010900.05") == "Thu Jul  1 09:00:05 2027");
  CHECK(pbs("2802290000") == "Tue Feb 29 00:00:00 2028");
  for (const char* const text :
       {"", "900", "2400", "1860", "18:30", "02300900", "1830.", "1830.1.2", "tomorrow"})
    CHECK_FAILS(pbs(text), "is not a time");

  const auto maui = [&](std::string_view text) { return date_text(parse_maui_time(text, now, "-s")); };
  CHECK(maui("+1:00:00") == "Fri Dec 25 19:00:30 2026");
  CHECK(maui("8") == "Fri Dec 25 08:00:00 2026");
  CHECK(maui("8:15_12/31") == "Thu Dec 31 08:15:00 2026");
  CHECK(maui("_1/2/27") == "Sat Jan  2 00:00:00 2027");
  for (const char* const text : {"", "25", "8_13", "8_2/30", "1:2:3:4"})
    CHECK_FAILS(maui(text), "is not a time");
}

}  // namespace berth::cli
