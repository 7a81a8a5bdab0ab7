// Answers HTTP on the listening socket that it inherits, and exits when it has been idle for a while. It is a
// program of its own so that berth's other commands, and the idle `berth serve`, do not carry cpp-httplib.
#include <fmt/format.h>
#include <httplib.h>

#include <atomic>
#include <mutex>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/status/dashboards.hpp"
#include "nodeagent/status/page.hpp"
#include "nodeagent/status/views.hpp"
#include "queue/status_page/pages.hpp"

namespace berth::cli {
namespace {

using httplib::Request;
using httplib::Response;

constexpr int threads = 8;

class ExitWhenIdle : public httplib::TaskQueue {
  // This is void in cpp-httplib 0.11, and bool in later releases.
  using Accepted = decltype(std::declval<TaskQueue&>().enqueue({}));

 public:
  Accepted enqueue(std::function<void()> connection) override {
    ++open_;
    return pool_.enqueue([this, connection = std::move(connection)] {
      connection();
      --open_;
    });
  }
  void shutdown() override { pool_.shutdown(); }
  // The server's own stop() would also shut the socket down for `berth serve`, which shares it.
  void on_idle() override {
    if (open_ == 0) ::_exit(0);
  }

 private:
  std::atomic<int> open_ = 0;
  httplib::ThreadPool pool_{threads};
};

// A page elsewhere can point its own name at 127.0.0.1, and then read what a browser fetches from it.
bool names_loopback(const Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::string name =
      lower_case(host.starts_with('[') ? host.substr(0, host.find(']') + 1) : host.substr(0, host.find(':')));
  in_addr address{};
  return name.empty() || name == "[::1]" ||
         is_this_machine(name.find('.') == std::string::npos ? name : "") ||
         ::inet_pton(AF_INET, name.c_str(), &address) == 1;
}

// Counts a request that may take seconds. Such requests get only half of the threads, so that /healthz and
// /metrics find one free.
class SlowRequest {
 public:
  explicit SlowRequest(std::atomic<int>& count) : count_(count) {
    if (++count_ <= threads / 2) return;
    --count_;
    throw Error("too many slow requests are being answered.", "Try again in a few seconds.");
  }
  SlowRequest(const SlowRequest&) = delete;
  SlowRequest& operator=(const SlowRequest&) = delete;
  ~SlowRequest() { --count_; }

 private:
  std::atomic<int>& count_;
};

JobKey key_after(const Request& request) {
  return parse_integer(request.get_param_value("after")).value_or(0);
}

template <class Item>
Json list_json(const std::vector<Item>& items) {
  return json_list(items, [](const Item& each) { return dashboard_json(each); });
}

std::string node_health(const Dashboard& dashboard) {
  if (!dashboard.faults.empty()) throw Error(listed(dashboard.faults) + ".");
  return "ok\n";
}

std::string node_json(const Dashboard& dashboard) {
  Json json = dashboard_json(dashboard.nodes.front());
  json["jobs"] = list_json(dashboard.jobs);
  return json_text(json) + "\n";
}

std::string cluster_json(Engine& engine, JobKey after) {
  constexpr std::size_t most_waiting = 10'000;
  Dashboard dashboard = cluster_dashboard(engine, 0);
  const std::optional<JobKey> next = add_waiting_jobs(dashboard, engine, most_waiting, after);
  return json_text({{"nodes", list_json(dashboard.nodes)},
                    {"jobs", list_json(dashboard.jobs)},
                    {"waiting", count_waiting(dashboard)},
                    {"next", next ? Json(fmt::format("/v1/cluster?after={}", *next)) : Json()}}) +
         "\n";
}

class StatusServer : public httplib::Server {
 public:
  StatusServer(Scope scope, bool loopback) {
    svr_sock_ = http_descriptor;
    new_task_queue = [] { return new ExitWhenIdle; };
    set_idle_interval(Seconds(3));
    set_keep_alive_timeout(1);
    set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"}});
    set_pre_routing_handler([loopback](const Request& request, Response& response) {
      if (request.method != "GET" && request.method != "HEAD") {
        response.status = 405;
        response.set_header("Allow", "GET, HEAD");
      } else if (loopback && !names_loopback(request)) {
        response.status = 403;
      }
      return response.status > 0 ? HandlerResponse::Handled : HandlerResponse::Unhandled;
    });

    scope == Scope::node ? route_node() : route_cluster();
  }

 private:
  static constexpr const char* html = "text/html; charset=utf-8";
  static constexpr const char* plain = "text/plain; charset=utf-8";
  static constexpr const char* metrics = "text/plain; version=0.0.4; charset=utf-8";
  static constexpr const char* json = "application/json";

  void route_node() {
    const auto route_view = [this](const char* path, const char* type,
                                   std::string (*show)(const Dashboard&)) {
      route(path, type, [this, show](const Request&) {
        const std::scoped_lock one_at_a_time(mutex_);
        return show(read_dashboard(Scope::node, std::nullopt));
      });
    };
    route_view("/", html, node_page);
    route_view("/metrics", metrics, dashboard_metrics);
    route_view("/healthz", plain, node_health);
    route_view("/v1/node", json, node_json);
  }

  void route_cluster() {
    route_engine("/", html, [](Engine& engine, const Request& request) {
      return status_page::cluster_page(engine, status_page::page_address(request.params));
    });
    route_engine("/job", html, [this](Engine& engine, const Request& request) {
      const SlowRequest turn(slow_requests_);
      return status_page::job_details(engine, request.get_param_value("id"), key_after(request));
    });
    route_engine("/v1/cluster", json, [this](Engine& engine, const Request& request) {
      const SlowRequest turn(slow_requests_);
      return cluster_json(engine, key_after(request));
    });
    route_engine("/metrics", metrics, [](Engine& engine, const Request&) {
      return dashboard_metrics(cluster_dashboard(engine, 0));
    });
    route_engine("/healthz", plain, [](Engine& engine, const Request&) {
      engine.nodes();
      return "ok\n";
    });
  }

  void route_engine(const char* path, const char* type,
                    const std::function<std::string(Engine&, const Request&)>& show) {
    route(path, type, [this, show](const Request& request) {
      std::unique_lock one_at_a_time(mutex_);
      const std::unique_ptr<Engine> engine = open_engine();
      // The embedded queue's client has only its own socket, so its requests need not wait for each other.
      if (dynamic_cast<EmbeddedEngine*>(engine.get()) != nullptr) one_at_a_time.unlock();
      return show(*engine, request);
    });
  }

  void route(const char* path, std::string_view type,
             const std::function<std::string(const Request&)>& show) {
    Get(path, [type, show](const Request& request, Response& response) {
      try {
        response.set_content(show(request), std::string(type));
      } catch (const std::exception& fault) {
        const auto* const refusal = dynamic_cast<const PbsError*>(&fault);
        response.status = refusal != nullptr && refusal->code == PbsCode::unknown_job ? 404 : 503;
        type == html ? response.set_content(fault_page(fault.what()), html)
                     : response.set_content(fmt::format("{}\n", fault.what()), plain);
      }
    });
  }

  // The probe changes the environment, and Torque's library is not safe for threads.
  std::mutex mutex_;
  std::atomic<int> slow_requests_ = 0;
};

}  // namespace
}  // namespace berth::cli

int main(int argc, char** argv) try {
  using namespace berth::cli;
  if (argc != 3) throw berth::Error("only `berth serve` and `berth agent serve` can start this.");
  StatusServer server(std::string_view(argv[1]) == "node" ? Scope::node : Scope::cluster,
                      std::string_view(argv[2]) == "loopback");
  return server.listen_after_bind() ? 0 : 1;
} catch (const std::exception& fault) {
  berth::report("berth-http", fault.what());
  return 2;
}
