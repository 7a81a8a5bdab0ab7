#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>

#include "base/fd.hpp"
#include "base/process_tree.hpp"

namespace boost::asio {
class io_context;
class thread_pool;
}  // namespace boost::asio

namespace berth {

// Asio's loop, kept out of other files because it is slow to compile.
// An exception from a handler leaves run().
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  void run();
  void stop();

  // These call the handler once.
  void when_readable(Fd descriptor, std::function<void(Fd)> handler);
  // This form borrows the descriptor. The caller keeps it open until the handler runs or the loop stops.
  void when_readable(int descriptor, std::function<void()> handler);
  void when_ended(const ProcessIdentity& process, std::function<void()> handler);
  void after(std::chrono::milliseconds delay, std::function<void()> handler);

  // Runs work that may block on a second thread, in the order of the calls. The loop then calls `then`.
  void in_background(std::function<void()> work, std::function<void()> then);

  // Unblocks the signals, and calls the handler at each delivery. Under nohup, SIGHUP stays ignored.
  void on_signals(std::initializer_list<int> signals, std::function<void(int)> handler);

  boost::asio::io_context& context() { return *context_; }

 private:
  std::unique_ptr<boost::asio::io_context> context_;
  std::unique_ptr<boost::asio::thread_pool> background_;
};

}  // namespace berth
