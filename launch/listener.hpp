#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "base/tcp.hpp"

namespace berth::launch {

// The port that nodes connect back to. A caller is nobody until it has sent a secret, and each secret works
// once. Nothing else that a caller sends is read, and the port closes when all nodes are in.
class Doorway {
 public:
  // Without a `host` it listens on every address, and nodes look up this machine's name.
  Doorway(EventLoop& loop, const std::string& host);

  // HOST:PORT
  const std::string& address() const { return address_; }
  // Gives the secret for one node.
  std::string invite(std::function<void(Fd)> admit);

 private:
  struct Invitation {
    std::string secret;
    std::function<void(Fd)> admit;
  };
  struct Caller {
    Fd socket;
    std::string said;
  };

  void accept_caller();
  void hear(const std::shared_ptr<Caller>& caller);
  void check(Caller& caller);

  EventLoop& loop_;
  ListeningSocket listener_;
  std::string address_;
  std::vector<Invitation> invitations_;
  std::deque<std::weak_ptr<Caller>> callers_;
};

}  // namespace berth::launch
