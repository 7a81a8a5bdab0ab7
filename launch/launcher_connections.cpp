#include "launch/launcher_connections.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "base/text.hpp"

namespace berth::launch {
namespace {

constexpr std::chrono::seconds time_to_leave{10};
// For a starter's last words to be read before its end is reported.
constexpr std::chrono::milliseconds time_for_last_words{50};

Setup setup_for(const Settings& settings) {
  const bool all_have_own = std::ranges::none_of(
      settings.parts, [](const CommandPart& part) { return part.program.directory.empty(); });

  std::error_code removed;
  return {current_environment(), std::filesystem::current_path(removed).native(), settings.rcfile,
          !all_have_own};
}

Order order_for(const NodePlan& node, const Plan& plan, const Settings& settings) {
  Order order{.node = node.name,
              .job = variable("PBS_JOBID").value_or(""),
              .tasks = node.tasks,
              .world_size = static_cast<int>(plan.node_of.size()),
              .mapping = plan.mapping,
              .binding = settings.binding,
              .share = node.share,
              .wants_figures = !settings.statistics.empty()};
  for (const CommandPart& part : settings.parts) order.programs.push_back(part.program);
  return order;
}

}  // namespace

Fleet::Fleet(EventLoop& loop, const Plan& plan, const Settings& settings, Handlers handlers)
    : loop_(loop),
      plan_(plan),
      settings_(settings),
      handlers_(std::move(handlers)),
      input_(settings.input_file.empty() ? Fd() : open_file(settings.input_file, O_RDONLY)),
      local_(local_starter()),
      remote_(std::ranges::any_of(plan.nodes, &NodePlan::remote) ? remote_starter(loop, settings) : nullptr),
      setup_(framed(setup_for(settings))),
      links_(plan.nodes.size()) {
  loop_.on_signals({SIGCHLD}, [this](int) { reap(); });
  if (remote_) start_nodes(*remote_, true);
  start_nodes(*local_, false);
  if (settings.timeouts.node) loop_.after(*settings.timeouts.node, [this] { check_answers(); });
}

void Fleet::start_nodes(Starter& starter, bool remote) {
  std::vector<std::size_t> nodes;
  std::vector<StartRequest> requests;
  for (std::size_t node = 0; node < links_.size(); ++node) {
    if (plan_.nodes[node].remote != remote) continue;
    nodes.push_back(node);
    requests.push_back(
        {.node = plan_.nodes[node].name,
         .input = node != 0 ? -1
                  : input_  ? input_.get()
                            : STDIN_FILENO,
         .connected = [this, node](Fd socket) { connect(node, std::move(socket)); },
         .remarked = [this](std::string_view line) { handlers_.remarked(printable(trim(line))); }});
  }
  const std::vector<pid_t> children = starter.start(requests);
  for (std::size_t index = 0; index < nodes.size(); ++index) links_[nodes[index]].child = children[index];
}

void Fleet::connect(std::size_t node, Fd socket) {
  if (dismissed_) return;
  const NodePlan& planned = plan_.nodes[node];
  const auto closed = [this, node, &planned] {
    lose(node, fmt::format("lost the launcher on {}{}.", planned.name,
                           !links_[node].answered && !settings_.rcfile.empty()
                               ? " while it read " + quote(settings_.rcfile)
                           : planned.remote ? ": it has died, or the node is cut off"
                                            : ""));
  };
  links_[node].connected = true;
  links_[node].line = std::make_unique<Connection>(
      loop_, std::move(socket), Framing::messages,
      Connection::Handlers{[this, node](std::string_view bytes) { hear(node, decode(bytes)); }, closed});
  tell(node, setup_ + framed(order_for(planned, plan_, settings_)));
}

void Fleet::tell(std::size_t node, const std::string& frame) {
  if (links_[node].line) links_[node].line->send(frame);
}

void Fleet::tell_all(const std::string& frame) {
  for (std::size_t node = 0; node < links_.size(); ++node) tell(node, frame);
}

void Fleet::hear(std::size_t node, const Json& message) {
  links_[node].answered |= message.contains(Ready::name);
  handlers_.heard(node, message);
  if (!message.contains(Done::name)) return;
  links_[node].line.reset();
  check_gone();
}

void Fleet::lose(std::size_t node, const std::string& message) {
  drop(node);
  if (!dismissed_) handlers_.lost(message);
  check_gone();
}

// A launcher on another machine then ends by itself.
void Fleet::drop(std::size_t node) {
  Link& link = links_[node];
  link.line.reset();
  const auto needs_child = [&](const Link& other) { return other.child == link.child && other.line; };
  if (link.child != 0 && std::ranges::none_of(links_, needs_child))
    ::kill(plan_.nodes[node].remote ? -link.child : link.child, SIGKILL);
}

void Fleet::check_answers() {
  std::vector<std::string> silent;
  bool all_connected = true;
  for (std::size_t node = 0; node < links_.size(); ++node) {
    if (links_[node].answered) continue;
    silent.push_back(plan_.nodes[node].name);
    all_connected &= links_[node].connected;
  }
  if (silent.empty() || dismissed_) return;
  handlers_.lost(fmt::format(
      "{} did not {} within {}.\n{}", listed(silent), all_connected ? "get ready" : "connect back",
      counted(settings_.timeouts.node->count(), "second"),
      all_connected ? "-t allows longer."
                    : "-listen-addr chooses the address that nodes call, and -t allows longer."));
}

void Fleet::reap() {
  while (const auto child = reap_child()) {
    for (std::size_t node = 0; node < links_.size(); ++node) {
      if (links_[node].child != child->pid) continue;
      links_[node].child = 0;
      if (links_[node].connected || dismissed_) continue;
      loop_.after(time_for_last_words, [this, node, exit = child->exit] {
        if (links_[node].connected) return;
        lose(node, fmt::format("cannot start a launcher on {}: {} {}.", plan_.nodes[node].name,
                               remote_->name(), describe(exit)));
      });
    }
  }
  check_gone();
}

void Fleet::dismiss() {
  if (std::exchange(dismissed_, true)) return;
  for (std::size_t node = 0; node < links_.size(); ++node)
    links_[node].answered ? tell(node, framed(Ask{Ask::For::end})) : drop(node);
  loop_.after(time_to_leave, [this] {
    for (std::size_t node = 0; node < links_.size(); ++node) {
      if (links_[node].line)
        handlers_.lost(plan_.nodes[node].name + " does not answer, and may have processes left.");
      drop(node);
    }
    check_gone();
  });
  check_gone();
}

void Fleet::check_gone() {
  const bool any_left =
      std::ranges::any_of(links_, [](const Link& link) { return link.line || link.child != 0; });
  if (dismissed_ && !any_left && !std::exchange(gone_, true)) handlers_.gone();
}

}  // namespace berth::launch
