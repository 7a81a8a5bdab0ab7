#include "base/process.hpp"

#include <csignal>
#include <thread>

#include "base/files.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("a program that cannot run is named") {
  CHECK_FAILS(spawn({.arguments = {"/no/such"}}), "\"/no/such\": No such file");
}

TEST_CASE("a process is not mistaken for another with its id") {
  ProcessIdentity process = identify(spawn({.arguments = {"sleep", "100"}}));
  CHECK(watch_process(process));
  ++process.start_tick;
  CHECK_FALSE(watch_process(process));
  end_descendants();
}

TEST_CASE("descendants end, even those that left their session and their parent") {
  adopt_orphans();
  auto [ours, theirs] = socket_pair();
  spawn({.arguments = {"sh", "-c", "(setsid sleep 100 >/dev/null & echo $!)"},
         .descriptors = {0, theirs.get(), 2}});
  theirs = Fd();
  const auto stray = static_cast<pid_t>(parse_integer(trim(read_all(ours.get(), "output", 100))).value());
  CHECK(::kill(stray, 0) == 0);
  end_descendants();
  CHECK(::kill(stray, 0) == -1);
  CHECK_FALSE(has_children());
}

TEST_CASE("the descendants are those of every thread and generation, and no others") {
  auto [ours, theirs] = socket_pair();
  const Command family{.arguments = {"sh", "-c", "sleep 100 >/dev/null & echo $!; exec sleep 100 >/dev/null"},
                       .descriptors = {0, theirs.get(), 2}};
  std::vector<pid_t> expected;
  std::vector<pid_t> found;
  adopt_orphans();
  std::thread([&, &ours = ours, &theirs = theirs] {
    expected.push_back(spawn(family));
    theirs = Fd();
    expected.push_back(static_cast<pid_t>(parse_integer(trim(read_all(ours.get(), "output", 100))).value()));
    found = descendants();
  }).join();
  CHECK(found == expected);
  end_descendants();
}

TEST_CASE("an endless input is refused at its limit") {
  CHECK_FAILS(read_file("/dev/zero", mebibytes(1)), "limit of 1 MiB");
}

}  // namespace berth
