#include <fmt/format.h>

#include <csignal>
#include <cstdio>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "base/process.hpp"
#include "base/tcp.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/status/dashboards.hpp"
#include "maui_policy/request.hpp"

namespace berth::cli {
namespace {

// Holds the port, and starts berth-http whenever somebody connects while it is not running.
class SocketActivator {
 public:
  SocketActivator(EventLoop& loop, Scope scope, const std::string& address)
      : loop_(loop), scope_(scope), listener_(listen_on(address)) {
    loop_.on_signals({SIGINT, SIGTERM, SIGHUP}, [this](int) {
      if (helper_ != 0) ::kill(helper_, SIGKILL);
      if (helper_ != 0) await_child();
      loop_.stop();
    });
    loop_.on_signals({SIGCHLD}, [this](int) {
      const auto child = reap_child();
      if (!child || child->pid != helper_) return;
      helper_ = 0;
      loop_.after(child->exit.failed() ? Seconds(1) : Seconds{}, [this] { await_connection(); });
    });
    await_connection();
    fmt::print("Serving on http://{}/\n", listener_.address);
    std::fflush(stdout);
  }

 private:
  void await_connection() {
    loop_.when_readable(std::move(listener_.socket), [this](Fd socket) {
      listener_.socket = std::move(socket);
      helper_ = spawn(
          {.arguments = {install_prefix() / "lib/berth-http", scope_ == Scope::node ? "node" : "cluster",
                         listener_.loopback ? "loopback" : "public"},
           .descriptors = {0, 1, 2, listener_.socket.get()}});
    });
  }

  EventLoop& loop_;
  Scope scope_;
  ListeningSocket listener_;
  pid_t helper_ = 0;
};

// Reaps lapsed grants, and reports what changes.
class NodeMonitor {
 public:
  NodeMonitor(EventLoop& loop, Seconds interval) : loop_(loop), interval_(interval) {
    for (const auto& orphan : agent().sweep(scratch_roots()))
      report("berth", "removed the orphan " + quote(orphan.native()) + ".");
    look();
  }

 private:
  static Agent agent() { return {berth_home(), this_node()}; }

  void look() {
    std::vector<std::string> units;
    try {
      for (const std::string& job : agent().reap())
        report("berth", fmt::format("released the lapsed grant of job {}.", quote(job)));
      for (const Unit& unit : probe_units(sysfs_root()))
        units.push_back(fmt::format("{} is {}", unit.name, unit.active ? "active" : "not active"));
    } catch (const std::exception& fault) {
      units = {fault.what()};
    }
    const std::string news = units.empty() ? "there is no adapter" : listed(units);
    if (std::exchange(last_news_, news) != news) report("berth", news.ends_with('.') ? news : news + ".");
    loop_.after(interval_, [this] { look(); });
  }

  EventLoop& loop_;
  Seconds interval_;
  std::string last_news_;
};

}  // namespace

int agent_serve(const Arguments& arguments) {
  const CommandLine line =
      parse({.synopsis = "berth agent serve [OPTION...]",
             .summary =
                 "Watch this node until it is stopped: remove scratch directories that no job has, release "
                 "lapsed\n"
                 "grants, and serve /, /healthz, /v1/node and /metrics, read-only. Jobs do not depend on it.",
             .example = "berth agent serve --listen 9617",
             .options = {{"listen", "[HOST:]PORT", "by default 127.0.0.1:9617"},
                         {"interval", "SECONDS", "the time between two checks; by default 5"}}},
            arguments);
  const Seconds interval(parse_count(line.value("interval").value_or("5"), "--interval"));
  EventLoop loop;
  NodeMonitor monitor(loop, std::min(interval, longest_duration));
  SocketActivator activator(loop, Scope::node, line.value("listen").value_or("9617"));
  loop.run();
  return 0;
}

int serve(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth serve [--listen [HOST:]PORT]",
       .summary =
           "Serve the queue's nodes and jobs, read-only, until it is stopped: /, /healthz, /v1/cluster\n"
           "and /metrics. Anyone who can connect sees the jobs' names and owners.",
       .example = "berth serve --listen 9618",
       .options = {{"listen", "[HOST:]PORT", "by default 127.0.0.1:9618"}}},
      arguments);
  EventLoop loop;
  SocketActivator activator(loop, Scope::cluster, line.value("listen").value_or("9618"));
  loop.run();
  return 0;
}

}  // namespace berth::cli
