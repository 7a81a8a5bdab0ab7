#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "base/forked_task.hpp"
#include "base/message.hpp"
#include "queue/server/clients.hpp"
#include "queue/server/service.hpp"

namespace berth::embedded {

// Answers `berth why`, checkjob and showstart without holding up the server. A start estimate replays the
// schedule, so it runs in a forked copy of the server. Each copy needs about as much memory as the schedule,
// so only a few run at once, and further requests wait their turn.
class Explainer {
 public:
  using Send = std::function<void(ClientId, const Json& reply)>;

  Explainer(EventLoop& loop, Service& service, Send send)
      : loop_(loop), service_(service), send_(std::move(send)) {}

  void explain(ClientId client, const std::string& id);
  // Drops the requests of a client that has gone, and stops the work on them.
  void forget(ClientId client);

 private:
  using Tasks = std::multimap<ClientId, std::optional<ForkedTask>>;
  static constexpr std::size_t most_tasks = 2;

  void start(ClientId client, const PreparedExplanation& prepared);
  void finish(Tasks::iterator task, std::optional<std::string_view> reply);
  void start_waiting();

  EventLoop& loop_;
  Service& service_;
  Send send_;
  Tasks tasks_;
  std::deque<std::pair<ClientId, std::string>> waiting_;
};

}  // namespace berth::embedded
