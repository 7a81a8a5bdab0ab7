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
#include "nodeagent/status/views.hpp"

namespace berth::cli {
namespace {

using httplib::Request;
using httplib::Response;

class ExitWhenIdle : public httplib::ThreadPool {
 public:
  ExitWhenIdle() : ThreadPool(8) {}

  void enqueue(std::function<void()> connection) override {
    ++open_;
    ThreadPool::enqueue([this, connection = std::move(connection)] {
      connection();
      --open_;
    });
  }
  // The server's own stop() would also shut the socket down for `berth serve`, which shares it.
  void on_idle() override {
    if (open_ == 0) ::_exit(0);
  }

 private:
  std::atomic<int> open_ = 0;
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

class StatusServer : public httplib::Server {
 public:
  StatusServer(Scope scope, bool loopback) : scope_(scope) {
    svr_sock_ = http_descriptor;
    new_task_queue = [] { return new ExitWhenIdle; };
    set_idle_interval(Seconds(3));
    set_keep_alive_timeout(1);
    set_default_headers(
        {{"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"},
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

    route("/", "text/html; charset=utf-8", dashboard_page);
    route("/metrics", "text/plain; version=0.0.4; charset=utf-8", dashboard_metrics);
    route("/healthz", "text/plain; charset=utf-8", [](const Dashboard& dashboard) {
      if (!dashboard.faults.empty()) throw Error(listed(dashboard.faults) + ".");
      return "ok\n";
    });
    route(scope == Scope::node ? "/v1/node" : "/v1/cluster", "application/json",
          [scope](const Dashboard& dashboard) {
            const auto convert = [](const auto& each) { return dashboard_json(each); };
            Json json = scope == Scope::node ? convert(dashboard.nodes.front())
                                             : Json{{"nodes", json_list(dashboard.nodes, convert)}};
            json["jobs"] = json_list(dashboard.jobs, convert);
            return json_text(json) + "\n";
          });
  }

 private:
  void route(const std::string& path, const char* type,
             const std::function<std::string(const Dashboard&)>& show) {
    Get(path, [this, type, show](const Request&, Response& response) {
      try {
        // The probe changes the environment.
        const std::scoped_lock one_at_a_time(mutex_);
        response.set_content(show(read_dashboard(scope_)), type);
      } catch (const std::exception& fault) {
        response.status = 503;
        response.set_content(fmt::format("{}\n", fault.what()), "text/plain; charset=utf-8");
      }
    });
  }

  Scope scope_;
  std::mutex mutex_;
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
