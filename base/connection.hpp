#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/event_loop.hpp"
#include "base/fd.hpp"
#include "base/message.hpp"

namespace berth {

enum class Framing { lines, messages };

// A stream socket on the event loop. Destroying it closes the socket, and is allowed inside its handlers.
class Connection {
 public:
  struct Handlers {
    // One line without its newline, or one message's encoding.
    std::function<void(std::string_view)> received;
    // The peer has gone, or has sent something too long.
    std::function<void()> closed;
    // If this is set, it is called in place of `closed` when the peer announces a message that is too long.
    // Nothing more is read after that.
    std::function<void()> too_long;
  };

  Connection(EventLoop& loop, Fd socket, Framing framing, Handlers handlers,
             std::size_t longest = longest_message);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Queues the bytes for writing, so it never blocks. A message must already be framed.
  void send(std::string bytes);
  // How many of the calls to send() have not been written in full.
  std::size_t unsent() const;

 private:
  class Stream;
  std::shared_ptr<Stream> stream_;
};

}  // namespace berth
