#include "base/time.hpp"

#include <cstdlib>

#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("the local clock knows its next change") {
  using namespace std::chrono;
  ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  ::tzset();
  const Time spring = sys_days(2027y / March / 28) + 1h;
  const LocalClock clock = local_clock(sys_days(2026y / November / 1));
  CHECK((clock.change == spring && clock.offset == 1h && clock.later_offset == 2h));
  CHECK(clock.to_local(spring - 1s) == spring + 1h - 1s);
  CHECK(clock.to_local(spring) == spring + 2h);
  CHECK(clock.from_local(spring + 90min) == spring);
  CHECK(clock.from_local(spring + 8h) == spring + 6h);
  CHECK(local_clock(spring).change == sys_days(2027y / October / 31) + 1h);
  ::unsetenv("TZ");
  ::tzset();
}

}  // namespace berth
