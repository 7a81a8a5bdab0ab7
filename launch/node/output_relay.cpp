#include "launch/node/output_relay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace berth::launch {
namespace {
// The most output that may be unacknowledged. Twice this fits in a socket's buffer, so TCP does not time out
// while mpirun is suspended.
constexpr std::size_t output_window = 16384;
}  // namespace

Fd OutputRelay::open(int rank, int stream) {
  auto [reading, writing] = pipe_pair();
  ::fcntl(reading.get(), F_SETFL, O_NONBLOCK);
  pipes_.push_back({rank, stream, std::move(reading)});
  watch(pipes_.back());
  return std::move(writing);
}

void OutputRelay::watch(Pipe& pipe) {
  loop_.when_readable(pipe.end.get(), [this, &pipe] {
    if (unacknowledged_ >= output_window) return paused_.push_back(&pipe);
    pass_on(pipe);
    if (!pipe.ended) watch(pipe);
  });
}

bool OutputRelay::pass_on(Pipe& pipe) {
  std::array<char, output_window> chunk;
  const ssize_t got = pipe.ended ? -1 : ::read(pipe.end.get(), chunk.data(), chunk.size());
  if (got < 0) return false;
  pipe.ended = got == 0;
  unacknowledged_ += static_cast<std::size_t>(got);
  send_({pipe.rank, pipe.stream, {chunk.data(), static_cast<std::size_t>(got)}});
  return got > 0;
}

void OutputRelay::acknowledge(std::size_t bytes) {
  unacknowledged_ -= bytes;
  if (unacknowledged_ >= output_window) return;
  for (Pipe* const pipe : std::exchange(paused_, {})) watch(*pipe);
}

void OutputRelay::drain(int rank) {
  for (Pipe& pipe : pipes_) {
    if (pipe.rank != rank) continue;
    // A child of the rank may still be writing, so this reads no more than the pipe can hold.
    const auto capacity = static_cast<std::size_t>(::fcntl(pipe.end.get(), F_GETPIPE_SZ));
    for (std::size_t taken = 0; taken <= capacity && pass_on(pipe);) taken += output_window;
  }
}

}  // namespace berth::launch
