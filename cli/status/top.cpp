#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

#include "base/event_loop.hpp"
#include "cli/common/commands.hpp"
#include "cli/status/dashboards.hpp"
#include "managers/site_file.hpp"
#include "nodeagent/status/views.hpp"
#include "queue/engines/open_engine.hpp"

namespace berth::cli {
namespace {

// Draws on the terminal's alternate screen, with long lines cut off, while this object lives.
class Screen {
 public:
  Screen(EventLoop& loop, Scope scope) : loop_(loop), scope_(scope) { show("\033[?1049h\033[?7l"); }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { show("\033[?7h\033[?1049l"); }

  void draw() const {
    winsize size{};
    ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    // This is more than fit, even on a terminal that gives no size.
    const std::size_t most_waiting = std::size_t{size.ws_row} + 12;
    show("\033[H\033[J" +
         dashboard_text(read_dashboard(scope_, most_waiting), size.ws_row, !variable("NO_COLOR")));
  }

  void keep_drawing() {
    draw();
    loop_.after(Seconds(2), [this] { keep_drawing(); });
  }

 private:
  static void show(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  }

  EventLoop& loop_;
  Scope scope_;
};

}  // namespace

int top(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth top [--node] [--once]",
       .summary = "Show which job has each core and context, and why others wait, until Ctrl-C. Without a\n"
                  "queue it shows this node.",
       .example = "berth top",
       .options = {{"node", nullptr, "show only this node, even if a queue is running"},
                   {"once", nullptr, "print everything once, and exit"}}},
      arguments);
  use_site_ledger();
  const Scope scope = line.has("node") || !engine_is_up() ? Scope::node : Scope::cluster;
  if (line.has("once") || ::isatty(STDOUT_FILENO) == 0) {
    fmt::print("{}", dashboard_text(read_dashboard(scope, std::nullopt), any_number, false));
    return 0;
  }
  EventLoop loop;
  Screen screen(loop, scope);
  loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&](int) { loop.stop(); });
  loop.on_signals({SIGWINCH}, [&](int) { screen.draw(); });
  screen.keep_drawing();
  loop.run();
  return 0;
}

}  // namespace berth::cli
