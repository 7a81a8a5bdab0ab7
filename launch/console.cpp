#include "launch/console.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "base/error.hpp"

namespace berth::launch {
namespace {

// Writes all of the bytes, and returns 0 or an errno. It waits for room by itself, because another program
// may have made the descriptor nonblocking.
int write_blocking(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    pollfd room{descriptor, POLLOUT};
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN || errno == EINTR) {
      ::poll(&room, 1, -1);
    } else {
      return errno;
    }
  }
  return 0;
}

bool streams_are_one_file() {
  struct stat out {};
  struct stat errors {};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &errors) == 0 &&
         out.st_dev == errors.st_dev && out.st_ino == errors.st_ino;
}

}  // namespace

Console::Console(EventLoop& loop, bool label, bool single_rank, std::function<void(int)> on_write_error)
    : loop_(loop),
      mergers_{LineMerger(label, ::isatty(STDOUT_FILENO) != 0),
               LineMerger(label, ::isatty(STDERR_FILENO) != 0)},
      single_rank_(single_rank),
      one_file_(streams_are_one_file()),
      on_write_error_(std::move(on_write_error)) {}

void Console::show(const Output& output, std::function<void()> then) {
  LineMerger& lines = merger(output.stream);
  const auto now = std::chrono::steady_clock::now();
  std::string ready = lines.add(output.rank, output.bytes, now);
  if (output.bytes.empty() || single_rank_) ready += lines.flush(output.rank, now);
  write(output.stream, std::move(ready), std::move(then));
  release_later();
}

void Console::release_later() {
  if (std::exchange(release_is_due_, true)) return;
  loop_.after(LineMerger::pause / 2, [this] {
    release_is_due_ = false;
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      write(stream, merger(stream).release(std::chrono::steady_clock::now()));
      if (merger(stream).has_pending_text()) release_later();
    }
  });
}

void Console::say(std::string_view message) { print(reported("mpirun", message)); }

void Console::print(const std::string& lines) {
  if (!lines.empty()) write(STDERR_FILENO, merger(STDERR_FILENO).break_line() + lines);
}

void Console::flush(std::function<void()> then) {
  write(STDOUT_FILENO, merger(STDOUT_FILENO).flush_all());
  write(STDERR_FILENO, merger(STDERR_FILENO).flush_all(), std::move(then));
}

void Console::write(int stream, std::string bytes, std::function<void()> then) {
  // A job that writes nothing needs no thread.
  if (bytes.empty() && !is_writing()) return then();
  ++pending_writes_;
  const auto fault = std::make_shared<int>();
  loop_.in_background([stream, fault, bytes = std::move(bytes)] { *fault = write_blocking(stream, bytes); },
                      [this, fault, then = std::move(then)] {
                        --pending_writes_;
                        if (*fault != 0) on_write_error_(*fault);
                        then();
                      });
}

}  // namespace berth::launch
