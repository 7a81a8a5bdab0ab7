#include "queue/server/server.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>
#include <utility>

#include "base/connection.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/server/explainer.hpp"
#include "queue/server/job_lister.hpp"
#include "queue/server/requests.hpp"

namespace berth::embedded {
namespace {

// Accepts clients and answers their requests. A request is {"verb", "arguments"}, where the verb is the name
// of a Service method. The reply is {"result"}, or else {"error"} and, for a PbsError, its "code".
class Server {
 public:
  explicit Server(const Home& home)
      : home_(home), dispatcher_(loop_, home, [this](const Job& job) { answer_waiters(job); }) {}

  void run(Fd starter) {
    loop_.on_signals({SIGTERM, SIGINT}, [this](int) { loop_.stop(); });
    // A shepherd's end is seen through its pidfd, which also works for an earlier server's.
    loop_.on_signals({SIGCHLD}, [](int) {
      while (reap_child()) {
      }
    });
    listener_ = home_.listen();
    serve(std::move(starter));
    loop_.run();
  }

 private:
  void accept_from(Fd listener) {
    loop_.when_readable(std::move(listener), [this](Fd ready) {
      while (Fd socket{::accept4(ready.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        if (own_peer(socket) != 0) serve(std::move(socket));
      }
      accept_from(std::move(ready));
    });
  }

  void serve(Fd socket) {
    const ClientId id = next_client_++;
    clients_.try_emplace(id, loop_, std::move(socket), Framing::messages,
                         Connection::Handlers{[this, id](std::string_view bytes) { answer(id, bytes); },
                                              [this, id] { forget(id); }});
  }

  void forget(ClientId client) {
    clients_.erase(client);
    std::erase_if(waiters_, [&](const auto& waiter) { return waiter.second == client; });
    explainer_.forget(client);
    // The client that started this server has left without configuring it.
    if (listener_) loop_.stop();
  }

  void send(ClientId client, const Json& reply) { clients_.at(client).send(frame(reply)); }

  void answer(ClientId client, std::string_view bytes) {
    const CpuBudget usual_cost(std::chrono::milliseconds(250));
    try {
      const Json request = decode(bytes);
      if (auto result = perform(client, request.at("verb").get<std::string>(), request.at("arguments")))
        send(client, {{"result", *std::move(result)}});
      // Other clients are accepted only once the first has configured the queue.
      if (listener_) accept_from(std::exchange(listener_, {}));
    } catch (const std::exception& fault) {
      send(client, fault_reply(fault));
    }
    dispatcher_.schedule();
    // A request for a large array frees much memory. Keeping that would also make every fork slower.
    if (usual_cost.is_spent()) ::malloc_trim(0);
  }

  // Returns nothing if the reply will be sent later, when an estimate is ready or a job ends.
  std::optional<Json> perform(ClientId client, const std::string& name, const Json& arguments) {
    if (name == "explain") {
      explainer_.explain(client, arguments.at(0).get<std::string>());
      return std::nullopt;
    }
    if (auto result = perform_request(service_, name, arguments)) return result;
    if (name == "wait_for") {
      const Job job = service_.wait_for(arguments.at(0).get<std::string>());
      if (job.ended) return std::make_optional<Json>(job);
      waiters_.emplace(job.key, client);
      return std::nullopt;
    }
    if (name != "stop") {
      throw Error(fmt::format("the running queue does not know the request {}.", quote(name)),
                  "Restart it: berth down, then berth up.");
    }
    loop_.stop();
    return std::make_optional<Json>(dispatcher_.job_table().running().size());
  }

  void answer_waiters(const Job& job) {
    const auto [first, last] = waiters_.equal_range(job.key);
    for (auto waiter = first; waiter != last; ++waiter) send(waiter->second, {{"result", job}});
    waiters_.erase(first, last);
  }

  Home home_;
  EventLoop loop_;
  Dispatcher dispatcher_;
  Service service_{dispatcher_};
  Explainer explainer_{loop_, service_, [this](ClientId client, const Json& reply) { send(client, reply); }};
  // The listening socket is kept here until the queue is configured. Then it moves to the event loop.
  Fd listener_;
  std::map<ClientId, Connection> clients_;
  std::multimap<JobKey, ClientId> waiters_;
  ClientId next_client_ = 0;
};

}  // namespace

void run_server(const Home& home, Fd starter) {
  constexpr std::size_t clients_and_jobs = 65536;
  allow_open_files(clients_and_jobs);
  ::umask(077);
  // A job may have started this server, which must not be taken for one of that job's processes.
  drop_inherited_mark();
  Home::ServerLocks locks;
  std::optional<Server> server;
  try {
    locks = home.lock_for_server();
    server.emplace(home);
  } catch (const std::exception& fault) {
    // Send the fault as the reply to the first client's request, so that the user sees it.
    receive_message(starter.get(), "the first request");
    write_all(starter.get(), frame({{"error", fault.what()}}), "the starter");
    throw;
  }
  server->run(std::move(starter));
}

}  // namespace berth::embedded
