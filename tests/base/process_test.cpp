#include "base/process.hpp"

#include <fmt/format.h>
#include <unistd.h>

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

TEST_CASE("a child gets just the descriptors that are listed, in any order") {
  const Fd inheritable(::dup(STDERR_FILENO));
  const Fd output = memory_file();
  const Fd input = memory_file("in");
  // The parent's standard error becomes descriptor 4, although descriptor 2 is replaced before that.
  const std::string script =
      fmt::format("cat; ls /proc/$$/fd; [ /proc/$$/fd/4 -ef /proc/{}/fd/2 ]", ::getpid());
  spawn({.arguments = {"sh", "-c", script},
         .descriptors = {input.get(), output.get(), output.get(), input.get(), 2}});
  CHECK_FALSE(await_child().exit.failed());
  ::lseek(output.get(), 0, SEEK_SET);
  CHECK(read_all(output.get(), "output", 100) == "in0\n1\n2\n3\n4\n");
}

TEST_CASE("a process that has ended is not alive, even before it is reaped") {
  const ProcessIdentity process = identify(spawn({.arguments = {"sleep", "100"}}));
  await_end(process, std::chrono::milliseconds(20));
  CHECK(is_alive(process));
  signal_process(process, SIGTERM);
  await_end(process);
  CHECK_FALSE(is_alive(process));
  CHECK(await_child().exit.signal == SIGTERM);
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
