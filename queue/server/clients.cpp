#include "queue/server/clients.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/unix_socket.hpp"
#include "queue/engines/embedded/home.hpp"
#include "queue/pbs_error.hpp"
#include "queue/server/caller.hpp"

namespace berth::embedded {

Json fault_reply(const std::exception& fault) {
  Json reply = {{"error", fault.what()}};
  if (const auto* const refusal = dynamic_cast<const PbsError*>(&fault)) reply["code"] = refusal->code;
  return reply;
}

void Clients::accept_from(Fd listener) {
  loop_.when_readable(std::move(listener), [this](Fd ready) {
    // The count is bounded, so that a flood of connections leaves time for requests.
    for (int left = 64; left > 0; --left) {
      Fd socket{::accept4(ready.get(), nullptr, nullptr, SOCK_CLOEXEC)};
      if (!socket) break;
      admit(std::move(socket));
    }
    accept_from(std::move(ready));
  });
}

void Clients::admit(Fd socket) {
  if (!is_shared_) {
    if (own_peer(socket) != 0) add(std::move(socket));
    return;
  }
  UserAccount account;
  try {
    const uid_t user = peer_of(socket).uid;
    if (users_[user].connections >= most_connections_of_user)
      throw Error(fmt::format("you have {} connections to the shared queue, which is the limit.",
                              most_connections_of_user),
                  "Let some commands end. One `berth wait` can wait for many jobs.");
    account = account_of(user);
  } catch (const Error& refusal) {
    const std::string reply = frame(fault_reply(refusal));
    ::send(socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return;
  }
  ++users_[account.user].connections;
  add(std::move(socket), std::move(account));
}

void Clients::add(Fd socket, std::optional<UserAccount> account) {
  const ClientId id = next_id_++;
  const std::size_t longest = is_shared_ ? longest_shared_request : longest_message;
  const auto refuse_length = [this, id, longest] {
    send(id, fault_reply(Error(fmt::format("the request is past the queue's limit of {} MiB.", longest >> 20),
                               "Move large data out of the job's script and its variables, into a file.")));
    drop(id);
  };
  Client& client = clients_[id];
  client.account = std::move(account);
  client.connection.emplace(
      loop_, std::move(socket), Framing::messages,
      Connection::Handlers{[this, id](std::string_view request) { receive(id, request); },
                           [this, id] { drop(id); }, refuse_length},
      longest);
}

void Clients::send(ClientId id, const Json& reply) {
  Client& client = clients_.at(id);
  client.awaits_reply = false;
  client.connection.value().send(frame(reply));
}

void Clients::receive(ClientId id, std::string_view request) {
  Client& client = clients_.at(id);
  if (!client.account) return handlers_.request(id, std::nullopt, request);
  // The end of the last reply's write may not have been noticed yet, so one unsent reply is no fault.
  if (std::exchange(client.awaits_reply, true) || client.connection.value().unsent() > 1) return drop(id);
  const uid_t user = client.account->user;
  users_[user].requests.emplace_back(id, request);
  if (std::ranges::count(turns_, user) > 0) return;
  turns_.push_back(user);
  if (turns_.size() == 1) loop_.after({}, [this] { serve_next_turn(); });
}

// The event loop runs between two turns, so that other users' requests can join the line.
void Clients::serve_next_turn() {
  const uid_t user = turns_.front();
  auto& requests = users_[user].requests;
  if (!requests.empty()) {
    const auto [id, request] = std::move(requests.front());
    requests.pop_front();
    handlers_.request(id, clients_.at(id).account, request);
  }
  turns_.pop_front();
  if (!requests.empty()) turns_.push_back(user);
  if (!turns_.empty()) loop_.after({}, [this] { serve_next_turn(); });
}

void Clients::drop(ClientId id) {
  if (const auto& account = clients_.at(id).account) {
    User& user = users_[account->user];
    --user.connections;
    std::erase_if(user.requests, [&](const auto& request) { return request.first == id; });
  }
  clients_.erase(id);
  handlers_.gone(id);
}

}  // namespace berth::embedded
