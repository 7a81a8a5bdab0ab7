#include "queue/server/server.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/process_tree.hpp"
#include "base/text.hpp"
#include "queue/engines/embedded/records.hpp"
#include "queue/server/clients.hpp"
#include "queue/server/explainer.hpp"
#include "queue/server/job_lister.hpp"
#include "queue/server/requests.hpp"

namespace berth::embedded {
namespace {

// Answers the clients' requests. A request is {"verb", "arguments"}, where the verb is the name of a Service
// method. The reply is {"result"}, or else {"error"} and, for a PbsError, its "code".
class Server {
 public:
  explicit Server(const Home& home, std::optional<StarterLink> starter = {})
      : home_(home),
        dispatcher_(
            loop_, home, [this](const Job& job) { answer_waiters(job); }, std::move(starter)) {
    loop_.on_signals({SIGTERM, SIGINT}, [this](int) { loop_.stop(); });
    // A shepherd's end is seen through watch_process, which also works for an earlier server's.
    loop_.on_signals({SIGCHLD}, [](int) {
      while (reap_child()) {
      }
    });
  }

  void run_private(Fd first_client) {
    listener_ = home_.listen();
    clients_.add(std::move(first_client));
    loop_.run();
  }

  void run_shared() {
    service_.resume_from_site_file();
    clients_.accept_from(home_.listen());
    dispatcher_.schedule();
    loop_.run();
  }

 private:
  void forget(ClientId client) {
    std::erase_if(waiters_, [&](const auto& waiter) { return waiter.second == client; });
    explainer_.forget(client);
    // The client that started this server has left without configuring it.
    if (listener_) loop_.stop();
  }

  void answer(ClientId client, const std::optional<UserAccount>& account, std::string_view bytes) {
    const CpuBudget usual_cost(std::chrono::milliseconds(250));
    try {
      if (account) service_.serve_as({*account, dispatcher_.job_table().site().policy.administrators});
      const Json request = decode_request(bytes);
      if (auto result = perform(client, request.at("verb").get<std::string>(), request.at("arguments")))
        clients_.send(client, {{"result", *std::move(result)}});
      // Other clients are accepted only once the first has configured the queue.
      if (listener_) clients_.accept_from(std::exchange(listener_, {}));
    } catch (const std::exception& fault) {
      clients_.send(client, fault_reply(fault));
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
    if (home_.is_shared && (name == "stop" || name == "configure" || name == "reset"))
      throw Error("only root starts and stops the shared queue, and chooses its files.",
                  "Use systemctl, or `berth setup local`.");
    if (auto result = perform_request(service_, name, arguments)) return result;
    if (name == "wait_for") {
      const Job job = service_.wait_for(arguments.at(0).get<std::string>());
      if (job.ended) return std::make_optional<Json>(job);
      waiters_.emplace(job.key, client);
      return std::nullopt;
    }
    if (name != "stop") {
      throw Error(fmt::format("the running queue does not know the request {}.", quote(name)),
                  home_.is_shared ? "Have root restart it: systemctl restart berth-queue."
                                  : "Restart it: berth down, then berth up.");
    }
    loop_.stop();
    return std::make_optional<Json>(dispatcher_.job_table().running().size());
  }

  void answer_waiters(const Job& job) {
    const auto [first, last] = waiters_.equal_range(job.key);
    for (auto waiter = first; waiter != last; ++waiter) clients_.send(waiter->second, {{"result", job}});
    waiters_.erase(first, last);
  }

  Home home_;
  EventLoop loop_;
  Dispatcher dispatcher_;
  Service service_{dispatcher_};
  Clients clients_{loop_,
                   home_.is_shared,
                   {std::bind_front(&Server::answer, this), std::bind_front(&Server::forget, this)}};
  Explainer explainer_{loop_, service_,
                       [this](ClientId client, const Json& reply) { clients_.send(client, reply); }};
  // A private queue's listening socket is kept here until the queue is configured. Then it moves to the event
  // loop.
  Fd listener_;
  std::multimap<JobKey, ClientId> waiters_;
};

void prepare_server_process() {
  constexpr std::size_t clients_and_jobs = 65536;
  allow_open_files(clients_and_jobs);
  ::umask(077);
  // A job may have started this server, which must not be taken for one of that job's processes.
  drop_inherited_mark();
}

}  // namespace

void run_server(const Home& home, Fd first_client) {
  prepare_server_process();
  Home::ServerLocks locks;
  std::optional<Server> server;
  try {
    locks = home.lock_for_server();
    server.emplace(home);
  } catch (const std::exception& fault) {
    // Send the fault as the reply to the first client's request, so that the user sees it.
    receive_message(first_client.get(), "the first request");
    write_all(first_client.get(), frame({{"error", fault.what()}}), "the first client");
    throw;
  }
  server->run_private(std::move(first_client));
}

void run_shared_server(const Home& home, StarterLink starter) {
  prepare_server_process();
  // The server would take each shepherd that it cannot see for one that has died.
  if (::access("/proc/1/stat", R_OK) != 0)
    throw Error(
        "/proc hides other users' processes from the shared queue's server.",
        fmt::format("Add the user {} to the group that /proc's mount option gid= names.", queue_user));
  const Home::ServerLocks locks = home.lock_for_server();
  Server(home, std::move(starter)).run_shared();
}

}  // namespace berth::embedded
