#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/job_actions.hpp"
#include "queue/engines/embedded/client.hpp"

namespace berth::cli {

int down(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth down [--cancel]",
       .summary =
           "Stop the embedded queue. Waiting jobs are kept and running jobs go on; `berth up` finds both.",
       .example = "berth down",
       .options = {{"cancel", nullptr, "first delete every job, and wait for them to end"}}},
      arguments);
  const embedded::Home home{berth_home()};
  if (!home.connect()) {
    if (this_site().manager == Manager::local)
      throw Error("you have no private queue, and this does not stop the shared one.",
                  "Root stops that with `systemctl stop berth-queue`.");
    home.check_not_used_elsewhere();
    home.set_started_by_user(false);
    report("berth", "the queue is not running.");
    return 0;
  }
  embedded::Client queue(home, IfDown::fail);
  if (line.has("cancel")) {
    for (const std::string& id : cancel_all(queue, usual_grace)) queue.wait_for(id);
  }
  const std::size_t running = queue.stop();
  home.set_started_by_user(false);
  if (running > 0) {
    report("berth",
           fmt::format("{} still running. `berth up` will find {} again.",
                       counted(static_cast<std::int64_t>(running), "job"), running == 1 ? "it" : "them"));
  }
  return 0;
}

}  // namespace berth::cli
