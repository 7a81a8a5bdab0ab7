#include "launch/launcher_connections.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/text.hpp"
#include "managers/grant_file.hpp"

namespace berth::launch {
namespace {

constexpr std::chrono::seconds time_to_shut_down{10};
// When ssh or srun fails, its own error message should be shown before mpirun reports the failure.
constexpr std::chrono::milliseconds time_to_read_errors{50};

Setup setup_for(const MpirunOptions& options) {
  const bool all_have_own = std::ranges::none_of(
      options.app_contexts, [](const AppContext& app) { return app.program.directory.empty(); });

  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& entry) { return lists_managers_gpus(entry.first); });
  std::error_code removed;
  return {std::move(environment), std::filesystem::current_path(removed).native(), options.rcfile,
          !all_have_own};
}

LaunchRequest request_for(const NodeRanks& node, const RankMap& rank_map, const MpirunOptions& options) {
  LaunchRequest request{.node = node.name,
                        .job = variable("PBS_JOBID").value_or(""),
                        .tasks = node.tasks,
                        .world_size = static_cast<int>(rank_map.node_of.size()),
                        .mapping = rank_map.mapping,
                        .binding = options.binding,
                        .on_machine = node.on_machine,
                        .wants_statistics = !options.statistics.empty()};
  for (const AppContext& app : options.app_contexts) request.programs.push_back(app.program);
  return request;
}

}  // namespace

LauncherConnections::LauncherConnections(EventLoop& loop, const RankMap& rank_map,
                                         const MpirunOptions& options, Handlers handlers)
    : loop_(loop),
      rank_map_(rank_map),
      options_(options),
      handlers_(std::move(handlers)),
      input_(options.input_file.empty() ? Fd() : open_file(options.input_file, O_RDONLY)),
      local_(local_starter()),
      remote_(std::ranges::any_of(rank_map.nodes, &NodeRanks::remote) ? remote_starter(loop, options)
                                                                      : nullptr),
      setup_(framed(setup_for(options))),
      launchers_(rank_map.nodes.size()) {
  loop_.on_signals({SIGCHLD}, [this](int) { reap(); });
  if (remote_) start_nodes(*remote_, true);
  start_nodes(*local_, false);
  if (options.timeouts.node) loop_.after(*options.timeouts.node, [this] { check_answers(); });
}

void LauncherConnections::start_nodes(Starter& starter, bool remote) {
  std::vector<StartRequest> requests;
  for (std::size_t node = 0; node < launchers_.size(); ++node) {
    if (rank_map_.nodes[node].remote != remote) continue;
    requests.push_back(
        {.node = rank_map_.nodes[node].name,
         .input = node != 0 ? -1
                  : input_  ? input_.get()
                            : STDIN_FILENO,
         .started = [this, node](pid_t child) { launchers_[node].child = child; },
         .connected = [this, node](Fd socket) { connect(node, std::move(socket)); },
         .on_diagnostic = [this](std::string_view line) { handlers_.on_diagnostic(printable(trim(line))); }});
  }
  starter.start(requests);
}

void LauncherConnections::connect(std::size_t node, Fd socket) {
  if (shutting_down_) return;
  const NodeRanks& ranks = rank_map_.nodes[node];
  const auto closed = [this, node, &ranks] {
    lose(node, fmt::format("lost the launcher on {}{}.", ranks.name,
                           !launchers_[node].answered && !options_.rcfile.empty()
                               ? " while it read " + quote(options_.rcfile)
                           : ranks.remote ? ": it has died, or the node is cut off"
                                          : ""));
  };
  launchers_[node].connected = true;
  launchers_[node].connection = std::make_unique<Connection>(
      loop_, std::move(socket), Framing::messages,
      Connection::Handlers{[this, node](std::string_view bytes) { receive(node, decode(bytes)); }, closed});
  send(node, setup_ + framed(request_for(ranks, rank_map_, options_)));
}

void LauncherConnections::send(std::size_t node, const std::string& frame) {
  if (launchers_[node].connection) launchers_[node].connection->send(frame);
}

void LauncherConnections::broadcast(const std::string& frame) {
  for (std::size_t node = 0; node < launchers_.size(); ++node) send(node, frame);
}

void LauncherConnections::receive(std::size_t node, const Json& message) {
  launchers_[node].answered |= message.contains(Ready::name);
  handlers_.on_message(node, message);
  if (!message.contains(LauncherDone::name)) return;
  launchers_[node].connection.reset();
  check_all_exited();
}

void LauncherConnections::lose(std::size_t node, const std::string& message) {
  drop(node);
  if (!shutting_down_) handlers_.on_lost(message);
  check_all_exited();
}

// Closes the connection and kills the child that started the launcher, unless other nodes still need that
// child. A launcher on another machine sees the connection close, and ends by itself.
void LauncherConnections::drop(std::size_t node) {
  Launcher& launcher = launchers_[node];
  launcher.connection.reset();
  const auto needs_child = [&](const Launcher& other) {
    return other.child == launcher.child && other.connection;
  };
  if (launcher.child != 0 && std::ranges::none_of(launchers_, needs_child))
    ::kill(rank_map_.nodes[node].remote ? -launcher.child : launcher.child, SIGKILL);
}

void LauncherConnections::check_answers() {
  std::vector<std::string> silent;
  bool all_connected = true;
  for (std::size_t node = 0; node < launchers_.size(); ++node) {
    if (launchers_[node].answered) continue;
    silent.push_back(rank_map_.nodes[node].name);
    all_connected &= launchers_[node].connected;
  }
  if (silent.empty() || shutting_down_) return;
  handlers_.on_lost(fmt::format(
      "{} did not {} within {}.\n{}", listed(silent), all_connected ? "get ready" : "connect back",
      counted(options_.timeouts.node->count(), "second"),
      all_connected ? "-t allows longer."
                    : "-listen-addr chooses the address that nodes call, and -t allows longer."));
}

void LauncherConnections::reap() {
  while (const auto child = reap_child()) {
    for (std::size_t node = 0; node < launchers_.size(); ++node) {
      if (launchers_[node].child != child->pid) continue;
      launchers_[node].child = 0;
      if (launchers_[node].connected || shutting_down_) continue;
      loop_.after(time_to_read_errors, [this, node, exit = child->exit] {
        if (launchers_[node].connected) return;
        lose(node, fmt::format("cannot start a launcher on {}: {} {}.", rank_map_.nodes[node].name,
                               remote_->name(), describe(exit)));
      });
    }
  }
  check_all_exited();
}

void LauncherConnections::shut_down() {
  if (std::exchange(shutting_down_, true)) return;
  if (remote_) remote_->cancel();
  for (std::size_t node = 0; node < launchers_.size(); ++node)
    launchers_[node].answered ? send(node, framed(Shutdown{})) : drop(node);
  loop_.after(time_to_shut_down, [this] {
    for (std::size_t node = 0; node < launchers_.size(); ++node) {
      if (launchers_[node].connection)
        handlers_.on_lost(rank_map_.nodes[node].name + " does not answer, and may have processes left.");
      drop(node);
    }
    check_all_exited();
  });
  check_all_exited();
}

void LauncherConnections::check_all_exited() {
  const bool any_left = std::ranges::any_of(
      launchers_, [](const Launcher& launcher) { return launcher.connection || launcher.child != 0; });
  if (shutting_down_ && !any_left && !std::exchange(all_exited_, true)) handlers_.on_all_exited();
}

}  // namespace berth::launch
