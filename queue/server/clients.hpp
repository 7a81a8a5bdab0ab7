#pragma once

#include <sys/types.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/connection.hpp"
#include "base/users.hpp"

namespace berth::embedded {

using ClientId = std::uint64_t;

// The reply that carries this fault to a client.
Json fault_reply(const std::exception& fault);

// The server's connections. A private queue takes only its own user's, and serves each request as it comes.
//
// The shared queue takes everyone's, within the limits of caller.hpp. Its users take turns, one request each,
// so a user gains nothing from many connections. Replies are never waited for, and a client that sends
// requests without reading the replies is dropped.
class Clients {
 public:
  struct Handlers {
    // The account is that of the socket's peer, from SO_PEERCRED. It is absent on a private queue.
    std::function<void(ClientId, const std::optional<UserAccount>&, std::string_view request)> request;
    std::function<void(ClientId)> gone;
  };

  Clients(EventLoop& loop, bool is_shared, Handlers handlers)
      : loop_(loop), is_shared_(is_shared), handlers_(std::move(handlers)) {}

  void accept_from(Fd listener);
  void add(Fd socket, std::optional<UserAccount> account = {});
  void send(ClientId id, const Json& reply);

 private:
  struct Client {
    std::optional<UserAccount> account;
    std::optional<Connection> connection;
    bool awaits_reply = false;
  };
  struct User {
    std::size_t connections = 0;
    std::deque<std::pair<ClientId, std::string>> requests;
  };

  void admit(Fd socket);
  void receive(ClientId id, std::string_view request);
  void serve_next_turn();
  void drop(ClientId id);

  EventLoop& loop_;
  bool is_shared_;
  Handlers handlers_;
  std::map<ClientId, Client> clients_;
  ClientId next_id_ = 0;
  std::map<uid_t, User> users_;
  // The users that have requests waiting, in the order in which they will be served.
  std::deque<uid_t> turns_;
};

}  // namespace berth::embedded
