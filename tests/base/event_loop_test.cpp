#include "base/event_loop.hpp"

#include <unistd.h>

#include "base/fd.hpp"
#include "tests/support/checks.hpp"

namespace berth {

TEST_CASE("a handler runs only if its descriptor is readable at that moment") {
  EventLoop loop;
  const auto ends = pipe_pair();
  int calls = 0;
  for (int watcher = 0; watcher < 2; ++watcher) {
    loop.when_readable(Fd(::dup(ends.first.get())), [&](Fd ready) {
      if (++calls == 1) read_up_to(ready.get(), 1, "the pipe");
    });
  }
  write_all(ends.second.get(), "x", "the pipe");
  loop.after(std::chrono::milliseconds(20), [&] {
    CHECK(calls == 1);
    write_all(ends.second.get(), "y", "the pipe");
  });
  loop.run();
  CHECK(calls == 2);
}

}  // namespace berth
