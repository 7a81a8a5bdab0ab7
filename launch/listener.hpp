#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/event_loop.hpp"
#include "base/tcp.hpp"

namespace berth::launch {

// The TCP port that remote node launchers connect back to. A peer is trusted only after it has sent a secret,
// and each secret works once. Nothing else is read before that. The port closes when all secrets are used.
class Listener {
 public:
  // Without a `host` it listens on every address, and nodes look up this machine's name.
  Listener(EventLoop& loop, const std::string& host);

  // The address has the form HOST:PORT.
  const std::string& address() const { return address_; }
  // Returns a new secret. `on_connect` gets the connection of the peer that sends it.
  std::string expect(std::function<void(Fd)> on_connect);
  // Makes a secret that has not been used invalid.
  void revoke(const std::string& secret);

 private:
  struct Expected {
    std::string secret;
    std::function<void(Fd)> on_connect;
  };
  struct Peer {
    Fd socket;
    std::string received;
  };

  void accept_peer();
  void read_secret(const std::shared_ptr<Peer>& peer);
  void check_secret(Peer& peer);
  void remove(std::vector<Expected>::iterator expected);

  EventLoop& loop_;
  ListeningSocket socket_;
  std::string address_;
  std::vector<Expected> expected_;
  std::deque<std::weak_ptr<Peer>> unverified_;
};

}  // namespace berth::launch
