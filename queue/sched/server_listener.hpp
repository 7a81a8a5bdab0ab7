#pragma once

#include <functional>
#include <string>

#include "base/event_loop.hpp"
#include "base/tcp.hpp"

namespace berth::torque {

// The port on which pbs_server calls its scheduler when something has changed. What the server sends is never
// read, because every cycle looks at all jobs and nodes anyway.
class ServerListener {
 public:
  // Throws if the address is taken. `called` runs for each connection.
  ServerListener(EventLoop& loop, const std::string& address, std::function<void()> called);
  ServerListener(const ServerListener&) = delete;
  ServerListener& operator=(const ServerListener&) = delete;

  const std::string& address() const { return listener_.address; }

 private:
  void await_call();

  EventLoop& loop_;
  ListeningSocket listener_;
  std::function<void()> called_;
};

}  // namespace berth::torque
