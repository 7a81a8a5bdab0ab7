#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/connection.hpp"
#include "base/event_loop.hpp"
#include "queue/engines/torque/scheduler_link.hpp"

namespace berth::torque {

// The port on which pbs_server calls its scheduler when something has changed. What the server sends is not
// looked at, because every cycle finds the changes for itself. A caller that sends the token is one of
// berth's commands instead, and gets the scheduler's state; see scheduler_link.hpp.
class ServerListener {
 public:
  struct Handlers {
    std::function<void()> called;
    // Returns the state as a framed message, or an empty string if there is none yet.
    std::function<std::string()> state;
  };

  // Throws if the address is taken.
  ServerListener(EventLoop& loop, const std::string& address, Handlers handlers);
  ServerListener(const ServerListener&) = delete;
  ServerListener& operator=(const ServerListener&) = delete;

  const std::string& address() const { return address_; }
  const SchedulerContact& contact() const { return contact_; }

 private:
  void await_call(Fd listener);
  void take_call(Fd socket);

  EventLoop& loop_;
  std::string address_;
  SchedulerContact contact_;
  Handlers handlers_;
  std::map<std::uint64_t, Connection> readers_;
  std::uint64_t next_reader_ = 0;
};

}  // namespace berth::torque
