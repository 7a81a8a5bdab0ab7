#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "base/event_loop.hpp"
#include "launch/protocol/messages.hpp"

namespace berth::launch {

// Passes on what ranks write. It reads no faster than mpirun writes, so a slow reader holds up the ranks
// and fills nobody's memory.
class OutputRelay {
 public:
  OutputRelay(EventLoop& loop, std::function<void(const Output&)> send)
      : loop_(loop), send_(std::move(send)) {}

  // Gives the end for the rank to write to.
  Fd open(int rank, int stream);
  // mpirun has acknowledged so many bytes.
  void acknowledge(std::size_t bytes);
  // Sends what is in the rank's pipes now, so that it comes before the message that the rank has exited.
  void drain(int rank);

 private:
  struct Pipe {
    int rank;
    int stream;
    Fd end;
    bool ended = false;
  };

  void watch(Pipe& pipe);
  // Returns false if there was nothing to read.
  bool pass_on(Pipe& pipe);

  EventLoop& loop_;
  std::function<void(const Output&)> send_;
  std::deque<Pipe> pipes_;
  std::vector<Pipe*> paused_;
  std::size_t unacknowledged_ = 0;
};

}  // namespace berth::launch
