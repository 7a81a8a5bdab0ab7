#include "launch/line_merger.hpp"

#include <array>

#include "base/text.hpp"
#include "tests/support/checks.hpp"

namespace berth::launch {

TEST_CASE("however ranks' writes are cut and mixed, each rank's lines come whole, in order and labelled") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    test::Dice dice(seed);
    LineMerger merger(true);
    std::array<std::string, 3> written;
    std::string merged;
    LineMerger::Time now;
    for (int write = 0; write < 60; ++write) {
      const int rank = dice.between(0, 2);
      std::string bytes;
      while (!dice.one_in(6)) bytes += dice.one_in(4) ? '\n' : static_cast<char>(dice.between('a', 'z'));
      written.at(static_cast<std::size_t>(rank)) += bytes;
      // All of it takes less than the longest wait.
      now += std::chrono::milliseconds(dice.between(0, 150));
      merged += merger.add(rank, bytes, now);
      merged += merger.release(now);
    }
    merged += merger.flush_all();

    std::array<std::string, 3> shown;
    for (const std::string_view line : split(merged, '\n')) {
      if (!line.empty()) shown.at(static_cast<std::size_t>(line[0] - '0')).append(line.substr(3)) += '\n';
    }
    for (std::string& text : written) {
      if (!text.empty() && !text.ends_with('\n')) text += '\n';
    }
    CHECK(shown == written);
  }
}

TEST_CASE("text without a newline is shown after a pause, and its line stays whole while others can wait") {
  LineMerger merger(false);
  const LineMerger::Time start;
  const LineMerger::Time later = start + LineMerger::pause;
  CHECK(merger.add(0, "Solving", start).empty());
  CHECK(merger.add(0, ".", later).empty());
  CHECK(merger.release(later) == "Solving.");
  CHECK(merger.add(1, "b\n", later).empty());
  CHECK(merger.add(0, ".", later) == ".");

  SUBCASE("the line ends") { CHECK(merger.add(0, " done\n", later) == " done\nb\n"); }
  SUBCASE("its rank ends") { CHECK(merger.flush(0) == "\nb\n"); }
  SUBCASE("mpirun has something to say") { CHECK(merger.break_line() == "\nb\n"); }
  SUBCASE("the wait is over") { CHECK(merger.release(later + LineMerger::longest_wait) == "\nb\n"); }
  CHECK(!merger.has_pending_text());
}

TEST_CASE("a progress bar keeps no other rank waiting") {
  LineMerger merger(false);
  CHECK(merger.add(0, "\r50%").empty());
  CHECK(merger.release(LineMerger::Time(LineMerger::pause)) == "\r50%");
  CHECK(merger.add(1, "b\n") == "\nb\n");
}

TEST_CASE("a line that a full buffer has cut is not broken, however late its rest comes") {
  LineMerger merger(false);
  const std::string whole = std::string(4092, 'x') + "\n";
  const LineMerger::Time later(std::chrono::hours(1));
  CHECK(merger.add(0, whole + "12.") == whole);
  CHECK(merger.add(0, "34").empty());
  CHECK(merger.release(later).empty());
  CHECK(merger.add(1, "b\n", later) == "b\n");
  CHECK(merger.add(0, "56\n", later) == "12.3456\n");
}

TEST_CASE("a line past the limit is passed on, and another rank's starts on a new one") {
  LineMerger merger(false);
  const std::string endless(LineMerger::longest_line + 1, 'x');
  CHECK(merger.add(0, endless).size() == endless.size());
  CHECK(merger.add(1, "b\n") == "\nb\n");
}

}  // namespace berth::launch
