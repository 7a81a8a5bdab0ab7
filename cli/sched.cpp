#include <filesystem>

#include "cli/common/commands.hpp"
#include "maui_policy/request.hpp"
#include "queue/sched/scheduler.hpp"

namespace berth::cli {

int sched(const Arguments& arguments) {
  const CommandLine line = parse(
      {.synopsis = "berth sched [OPTION...]",
       .summary = "Schedule this machine's Torque server, in Maui's place, until it is stopped. It follows\n"
                  "changes to maui.cfg by itself, and logs to standard error.",
       .example = "berth sched --dry-run --config /usr/local/maui/maui.cfg",
       .options = {{"dry-run", nullptr, "only log what it would do, beside another scheduler"},
                   {"config", "FILE", "the site's maui.cfg; by default the one given to `berth setup`"},
                   {"prefix", "DIRECTORY", "where Torque is installed; by default as given to `berth setup`"},
                   {"listen", "[HOST:]PORT",
                    "where the server calls; by default this machine's name, and 15004"},
                   {"interval", "SECONDS",
                    "the longest time between cycles; by default 30, or 5 in a dry run"}}},
      arguments);
  const bool dry_run = line.has("dry-run");
  const auto absolute = [&](std::string_view option) {
    return line.has(option) ? std::filesystem::absolute(line.required(option)).native() : "";
  };
  torque::run_scheduler({.config = absolute("config"),
                         .prefix = absolute("prefix"),
                         .dry_run = dry_run,
                         .address = line.value("listen").value_or(torque::scheduler_address()),
                         .interval = Seconds(parse_count(
                             line.value("interval").value_or(dry_run ? "5" : "30"), "--interval"))});
  return 0;
}

}  // namespace berth::cli
