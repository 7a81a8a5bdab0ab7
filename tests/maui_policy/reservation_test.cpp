#include "maui_policy/reservation.hpp"

#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("a standing reservation keeps its local time across a change of the clock") {
  using namespace std::chrono;
  const Time sunday = sys_days(2027y / March / 28);
  const LocalClock clock{.offset = 1h, .later_offset = 2h, .change = sunday + 1h};
  const ReservationRules monday_mornings{.weekly = {{days(1) + 9h, days(1) + 12h}}};
  CHECK(monday_mornings.window_after(sunday - weeks(1), clock).value().start == sunday - days(6) + 8h);
  const TimeSpan next = monday_mornings.window_after(sunday - days(2), clock).value();
  CHECK((next.start == sunday + days(1) + 7h && next.end == sunday + days(1) + 10h));
  CHECK(monday_mornings.excludes_from({sunday - days(2), sunday + days(1) + 450min}, clock) == next.start);

  const ReservationRules skipped_hour{.weekly = {{2h, 3h}}};
  CHECK(skipped_hour.window_after(sunday - days(1), clock).value().start == sunday + weeks(1));
}

}  // namespace berth
